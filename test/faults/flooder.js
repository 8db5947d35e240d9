// Floods a site's own subject, from a process apart so that the test's observer keeps its CPU.
// Arguments: the join file, the bytes in a snapshot, the most snapshots a second, and the seconds.
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { connect, nkeyAuthenticator } from "@nats-io/transport-node";

const { site, servers, ca, seed } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const [bytes, perSecond, seconds] = process.argv.slice(3).map(Number);
const connection = await connect({
  servers,
  tls: { ca },
  authenticator: nkeyAuthenticator(Buffer.from(seed)),
});

const models = Array.from({ length: 16 }, (_, n) => ({
  name: `m${n}`,
  signals: { grid_model_requests_total: n },
}));
const provider = (n) => JSON.stringify({ name: `p${n}`, signals: { grid_provider_ready: 1 }, models });
const count = Math.ceil(bytes / provider(999).length);
const providers = Buffer.from(`${Array.from({ length: count }, (_, n) => provider(n))}]}`);

const startedAt = performance.now();
let sent = 0;
while (performance.now() - startedAt < seconds * 1000) {
  const pace = setTimeout(100);
  for (let n = 0; n < perSecond / 10; n++) {
    const head = `{"site":"${site}","agentId":"flood","seq":${++sent},"intervalMs":100,"providers":[`;
    connection.publish(`grid.v1.signals.${site}`, Buffer.concat([Buffer.from(head), providers]));
  }
  await Promise.all([pace, connection.flush()]);
}
await connection.close();
console.log(sent);

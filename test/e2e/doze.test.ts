import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import {
  connectPublisher,
  eventually,
  getJson,
  onCleanup,
  snapshotOf,
  startHub,
  startNats,
  wellProvider,
} from "../kit/index.ts";

test("a read of a dozing hub sees what has just reached the broker", async () => {
  const { url: nats } = await startNats();
  const hub = await startHub({ nats });
  const publisher = await connectPublisher(nats);
  const busy = setInterval(() => {
    for (const site of ["a", "b", "c", "d"]) publisher.publish(site, snapshotOf(site, []));
  }, 50);
  onCleanup(() => clearInterval(busy));

  async function readAfterDoze(quietMs) {
    await setTimeout(quietMs);
    const snapshot = snapshotOf("eu", [wellProvider("chat", "llama")]);
    publisher.publish("eu", snapshot);
    await publisher.flush();
    const [agent] = (await getJson(`${hub.url}/v1/sites/eu`)).agents;
    expect(agent.seq).toBe(snapshot.seq);
    expect(agent.delaySeconds, "the hub was dozing").toBeGreaterThan(0);
  }
  // A starved broker may outlast a reader's patience. One ping may come just in time by chance, but not three.
  await eventually(async () => {
    for (const quietMs of [1500, 1580, 1660]) await readAfterDoze(quietMs);
  });
});

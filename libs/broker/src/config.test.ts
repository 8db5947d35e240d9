import { connect } from "@nats-io/transport-node";
import { expect, test } from "vitest";
import { startNatsProcess } from "../../../test/kit/index.ts";
import { renderConfig } from "./config.ts";

test("renders blocks and lists, and leaves out what is undefined", () => {
  expect(
    renderConfig({ port: -1, tls: undefined, cluster: { routes: ["a", "b"], no_advertise: true } }),
  ).toBe('port: -1\ncluster: {\n  routes: ["a", "b"]\n  no_advertise: true\n}\n');
});

test.each(["a b", "a\nport", "include", ""])("refuses the key %j", (key) => {
  expect(() => renderConfig({ [key]: 1 })).toThrow("cannot be a key");
});

test("nats-server reads back every string as it was given", async () => {
  const texts = [
    '"\nport: 1\n#',
    "$HOME",
    "ends in \\",
    "\\x22",
    "é\u0085\t\u0001😀",
    "'} // ]",
    "true",
    "1k",
  ];
  const users = texts.map((password, index) => ({ user: `user${index}`, password }));
  const { url } = await startNatsProcess({ config: { authorization: { users, timeout: 30 } } });

  for (const { user, password } of users) {
    await (await connect({ servers: url, user, pass: password })).close();
    await expect(connect({ servers: url, user, pass: `${password}x` })).rejects.toThrow(/authorization/i);
  }
});

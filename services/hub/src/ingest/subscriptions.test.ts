import { FakeClock, recordingLogger } from "@gridsig/runtime/testing";
import { expect, test } from "vitest";
import { Subscriptions } from "./subscriptions.ts";

function setUp() {
  const clock = new FakeClock();
  const handlers = new Map();
  const link = {
    subscribe(subject, handler) {
      handlers.set(subject.replace("grid.v1.signals.", ""), handler);
      return () => handlers.delete(subject.replace("grid.v1.signals.", ""));
    },
  };
  const subscriptions = new Subscriptions({ link, receive: () => true, clock, log: recordingLogger().log });
  const flood = (on, site = on) => handlers.get(on)(`grid.v1.signals.${site}`, new Uint8Array());
  return { clock, subscriptions, flood, heard: () => [...handlers.keys()].sort() };
}

test("a flooder goes unheard for 10 s, and stays so if it is revoked meanwhile", () => {
  const { clock, subscriptions, flood, heard } = setUp();
  subscriptions.follow(["ap", "eu", "us"]);
  flood("eu");
  flood("ap");
  subscriptions.follow(["eu", "us"]);
  clock.advance(9999);
  expect(heard()).toEqual(["us"]);
  clock.advance(1);
  expect(heard()).toEqual(["eu", "us"]);
});

test("with no roster, all are heard, flood or not", () => {
  const { subscriptions, flood, heard } = setUp();
  subscriptions.follow(["eu"]);
  subscriptions.follow(undefined);
  flood(">", "eu");
  expect(heard()).toEqual([">"]);
});

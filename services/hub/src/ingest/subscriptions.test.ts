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
  const mutes = [];
  const receive = (_site, _payload, mute) => {
    mutes.push(mute);
    mute();
  };
  const subscriptions = new Subscriptions({ link, receive, clock, log: recordingLogger().log });
  const flood = (on, site = on) => handlers.get(on)(`grid.v1.signals.${site}`, new Uint8Array());
  return { clock, subscriptions, flood, mutes, heard: () => [...handlers.keys()].sort() };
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

test("a verdict that comes after its subscription has ended changes nothing", () => {
  const { clock, subscriptions, flood, mutes, heard } = setUp();
  subscriptions.follow(["eu"]);
  flood("eu");
  subscriptions.follow([]);
  mutes[0]();
  clock.advance(10_000);
  expect(heard()).toEqual([]);
});

test("with no roster, all are heard, flood or not", () => {
  const { subscriptions, flood, heard } = setUp();
  subscriptions.follow(["eu"]);
  subscriptions.follow(undefined);
  flood(">", "eu");
  expect(heard()).toEqual([">"]);
});

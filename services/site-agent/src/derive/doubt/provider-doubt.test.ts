import { FakeClock } from "@gridsig/runtime/testing";
import { expect, test } from "vitest";
import { EndpointDoubt } from "./endpoint-doubt.ts";
import { ProviderDoubt } from "./provider-doubt.ts";

test.each([0.5, 1.5, 2.5, 3.5])(
  "an endpoint turns overdue on time if it is watched %d ms before, and the clock moves between two looks",
  (earlyMs) => {
    const clock = new FakeClock();
    const moving = {
      after: (delayMs, task) => clock.after(delayMs, task),
      now() {
        clock.freeze(1);
        return clock.now() - 1;
      },
    };
    const doubt = new EndpointDoubt();
    doubt.pace.asked(0);
    const causes = [];
    const provider = { isReady: () => true, intervalMs: () => 1000, endpoints: () => [{ doubt }] };
    clock.advance(2000 - earlyMs);
    new ProviderDoubt(provider, moving, ({ cause }) => causes.push(cause)).watch();
    clock.advance(10);
    expect(causes).toEqual(["Overdue"]);
  },
);

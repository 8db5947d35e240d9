import { admit, checkEnvelope, limits, type Pins, type Refusal } from "@gridsig/contract";
import { type Frame, type Layout, readLayout, snapshotOf } from "@gridsig/wire";
import { type Reading, readingOf } from "./reading.ts";
import { SlotPlan } from "./slot-plan.ts";

/** All that admission and the fleet look at, where the values come apart. */
const verdictSignals = ["grid_provider_ready", "grid_provider_ready_endpoints"];

/** Setting out every signal as JSON has it costs more than all the rest, and is needed only to count refusals. */
export function admitPacked(frame: Frame, site: string, pins: Pins | undefined): Reading | Refusal {
  const read = readLayout(frame);
  if (!read.ok) return read.refusal;
  if (isOverfull(read.layout)) {
    const whole = checkEnvelope(snapshotOf(read.layout, frame), site);
    return whole.ok ? readingOf(admit(whole.envelope, pins)) : whole.refusal;
  }
  const checked = checkEnvelope(snapshotOf(read.layout, frame, verdictSignals), site);
  if (!checked.ok) return checked.refusal;
  const bare = admit(checked.envelope, pins);
  const planned = SlotPlan.of(read.layout, frame.values, bare.providers);
  if (planned && !planned.plan.refuses && bare.refused.length === 0)
    return readingOf({ ...bare, kept: planned.values.kept }, planned);
  return readingOf(admit({ ...checked.envelope, ...snapshotOf(read.layout, frame) }, pins), planned);
}

/** No agent sends such a layout, and planning for it would double the cost of the costliest messages. */
function isOverfull({ providers }: Layout): boolean {
  return (
    providers.length > limits.providersPerSite ||
    providers.some(({ models }) => models.length > limits.modelsPerProvider)
  );
}

import {
  type AdmittedSnapshot,
  admit,
  checkEnvelope,
  limits,
  type Pins,
  type Refusal,
  refusedWhole,
} from "@gridsig/contract";
import { type Frame, isPacked, readEnvelope, readFrame } from "@gridsig/wire";
import { type Numbers, Stencil } from "@gridsig/wire/stencil";
import { keepAsNewest } from "../drop-oldest.ts";
import { admitPacked } from "./admit-packed.ts";
import { type Reading, readingOf, type Summary } from "./reading.ts";
import { SlotPlan } from "./slot-plan.ts";

/** All of an agent's last snapshot but its numbers. */
interface Known {
  /** What to know it by: a packed message's layout, or a JSON one's text. */
  readonly form: Buffer | Stencil;
  readonly plan: SlotPlan;
  readonly summary: Summary;
}

/** More than a site with every provider, model and signal needs. */
const maxRememberedBytes = 160 * 1024;
/** Cutting a stencil costs what two or three uses save. A site whose text keeps changing gets one only now and then. */
const credit = { forCutting: 32, perUse: 8, perMiss: 1, most: 128 };

/** Decodes and admits one site's messages. Of one that differs from the last only in its numbers, it checks only those. */
export class Reader {
  readonly pins: Pins | undefined;
  readonly #site: string;
  /** By agent. */
  readonly #known = new Map<unknown, Known>();
  #credit = credit.most;

  constructor(site: string, pins: Pins | undefined) {
    this.#site = site;
    this.pins = pins;
  }

  read(payload: Uint8Array): Reading | Refusal {
    if (!isPacked(payload) || payload.length > limits.snapshotBytes)
      return this.#readJsonAgain(payload) ?? this.#readJson(payload);
    const frame = readFrame(payload);
    if (typeof frame === "string") return refusedWhole("malformed", frame).refusal;
    return this.#readPackedAgain(frame) ?? this.#readPacked(frame);
  }

  keepOnly(isPresent: (agentId: string) => boolean): void {
    for (const [agentId, { summary }] of this.#known)
      if (!isPresent(summary.agentId)) this.#known.delete(agentId);
  }

  #readPackedAgain(frame: Frame): Reading | undefined {
    const known = this.#known.get(frame.agentId);
    if (!known || known.form instanceof Stencil) return undefined;
    if (frame.site !== this.#site || !known.form.equals(frame.layout)) return undefined;
    return this.#again(known, frame, () => admitPacked(frame, this.#site, this.pins));
  }

  #readPacked(frame: Frame): Reading | Refusal {
    const reading = admitPacked(frame, this.#site, this.pins);
    if ("reason" in reading) return reading;
    const { summary, planned } = reading;
    this.#known.delete(summary.agentId);
    const fits = frame.layout.length + frame.values.byteLength <= maxRememberedBytes;
    // A copy, since the payload is overwritten.
    if (planned && fits && this.#soundHead(summary, frame))
      this.#remember({ form: Buffer.alloc(frame.layout.length, frame.layout), plan: planned.plan, summary });
    return reading;
  }

  #readJsonAgain(payload: Uint8Array): Reading | undefined {
    for (const known of this.#known.values()) {
      const numbers = known.form instanceof Stencil && known.form.read(payload);
      if (!numbers) continue;
      const reading = this.#again(known, numbers, () => {
        const read = readEnvelope(payload, this.#site);
        return read.ok ? readingOf(admit(read.envelope, this.pins)) : read.refusal;
      });
      if (reading) this.#earn(credit.perUse);
      return reading;
    }
    return undefined;
  }

  #readJson(payload: Uint8Array): Reading | Refusal {
    const read = readEnvelope(payload, this.#site);
    if (!read.ok) return read.refusal;
    const admitted = admit(read.envelope, this.pins);
    this.#earn(credit.perMiss);
    if (admitted.refused.length > 0 || this.#credit < credit.forCutting) return readingOf(admitted);
    this.#credit -= credit.forCutting;
    const earlier = this.#known.get(admitted.agentId)?.form;
    const made = Stencil.of(payload, read.envelope, earlier instanceof Stencil ? earlier : undefined);
    const planned = made && SlotPlan.of(made.layout, made.values, admitted.providers);
    const reading = readingOf(admitted, planned);
    if (made && planned && made.stencil.bytes <= maxRememberedBytes)
      this.#remember({ form: made.stencil, plan: planned.plan, summary: reading.summary });
    return reading;
  }

  #again(
    { plan, summary }: Known,
    numbers: Numbers,
    admitWhole: () => Reading | Refusal,
  ): Reading | undefined {
    const head = this.#soundHead(summary, numbers);
    const values = head && plan.admit(numbers.values);
    if (!head || !values) return undefined;
    return {
      summary: { ...summary, seq: head.seq, uptimeMs: head.uptimeMs, kept: values.kept },
      planned: { plan, values },
      providers: () => {
        const whole = admitWhole();
        if ("reason" in whole) throw new Error(`a known layout was refused: ${whole.example}`);
        return whole.providers();
      },
    };
  }

  /** The numbers that are no provider's, if nothing in them is refused. */
  #soundHead(
    { site, agentId, intervalMs }: Summary,
    { seq, uptimeMs }: Numbers,
  ): AdmittedSnapshot | undefined {
    const checked = checkEnvelope({ site, agentId, seq, uptimeMs, intervalMs, providers: [] });
    const head = checked.ok ? admit(checked.envelope) : undefined;
    return head?.refused.length === 0 ? head : undefined;
  }

  #remember(known: Known): void {
    keepAsNewest(this.#known, known.summary.agentId, known, limits.agentsPerSite);
  }

  #earn(amount: number): void {
    this.#credit = Math.min(credit.most, this.#credit + amount);
  }
}

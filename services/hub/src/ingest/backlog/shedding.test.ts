import { loadWindowMs } from "@gridsig/contract";
import { expect, test } from "vitest";
import { Shedding } from "./shedding.ts";

/** The oldest that any of 100 sites gets in 100 intervals, at a hub that is given `load` times what it can admit. */
function oldestMs(intervalMs, load) {
  const sites = 100;
  const gapMs = intervalMs / sites;
  const shedding = new Shedding();
  const held = Array(sites).fill(0);
  const line = [];
  const payload = Buffer.from("{}");
  let [now, oldest] = [0, 0];
  for (let next = 0; next < 100 * sites; next++) {
    const [site, sentAt] = [next % sites, next * gapMs];
    now = Math.max(now, sentAt);
    for (let sent = line.length; sent <= next || sent * gapMs <= now; sent++) {
      line.push({ site: `${sent % sites}`, payload, since: sent * gapMs });
      if (sent > next) line[sent - 1].next = line[sent];
    }
    if (shedding.passesOver(line[next], now)) continue;
    now += load * gapMs;
    if (now > 20_000) oldest = Math.max(oldest, now - held[site]);
    held[site] = sentAt;
  }
  return oldest;
}

test.each([500, 1000, 2000, 5000, 15_000, 60_000])(
  "sites that publish every %i ms stay fresh on an overloaded hub",
  (intervalMs) => {
    const stale = [1.1, 1.25, 1.5, 1.75].filter(
      (load) => oldestMs(intervalMs, load) > loadWindowMs(intervalMs),
    );
    expect(stale).toEqual([]);
  },
);

export const model = "sim-8b";
export const gatewayCount = 3;
/** Not measured. It is as long as the oldest signals that a policy uses. */
export const warmUpSeconds = 15;
export const measuredSeconds = 90;

export interface SiteSpec {
  readonly name: string;
  readonly slots: number;
  readonly decodeMsPerToken: number;
}

export const siteSpecs: readonly SiteSpec[] = [
  { name: "a", slots: 24, decodeMsPerToken: 40 },
  { name: "b", slots: 16, decodeMsPerToken: 40 },
  { name: "c", slots: 16, decodeMsPerToken: 50 },
  { name: "d", slots: 12, decodeMsPerToken: 60 },
  { name: "e", slots: 10, decodeMsPerToken: 50 },
];

/** It dies halfway through the measured time, with 12% of the fleet's throughput. */
export const doomedSite = "e";
/** Of the whole fleet's throughput. The survivors are then at 82%. */
const load = 0.75;

export const promptTokens = [32, 256] as const;
export const outputTokens = [16, 64] as const;
export const prefillMsPerToken = 0.1;

const mean = ([least, most]: readonly [number, number]): number => (least + most) / 2;

/** Requests a second with every slot in use. A full batch decodes 1.5 times as slowly, and prefill stalls it. */
function throughputOf({ slots, decodeMsPerToken }: SiteSpec): number {
  const decodeMs = mean(outputTokens) * decodeMsPerToken * 1.5;
  return (slots * 1000) / (decodeMs + slots * mean(promptTokens) * prefillMsPerToken);
}

const unseen = { periodSeconds: 30, burstSeconds: 10, burstLoad: 0.6, quietLoad: 0.05 };
const burstShare = unseen.burstSeconds / unseen.periodSeconds;
const unseenLoad = unseen.burstLoad * burstShare + unseen.quietLoad * (1 - burstShare);

/** Requests a second that reach a site past the gateways. The sites take turns to burst. */
export function unseenRate(site: SiteSpec, elapsedSeconds: number): number {
  const phase = (siteSpecs.indexOf(site) / siteSpecs.length) * unseen.periodSeconds;
  const bursting = (elapsedSeconds + phase) % unseen.periodSeconds < unseen.burstSeconds;
  return throughputOf(site) * (bursting ? unseen.burstLoad : unseen.quietLoad);
}

export const ratePerGateway: number =
  (siteSpecs.reduce((sum, site) => sum + throughputOf(site), 0) * (load - unseenLoad)) / gatewayCount;

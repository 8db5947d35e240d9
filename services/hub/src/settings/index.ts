import { limits } from "@gridsig/contract";
import {
  checkExposure,
  type Environment,
  field,
  insecureSchema,
  isLoopback,
  loadSettings,
  natsOverride,
  natsSchema,
  type SettingsFile,
  type SettingsFlags,
} from "@gridsig/runtime";
import type { z } from "zod";

export const hubSchema = field
  .section({
    listen: field.hostPort.prefault("127.0.0.1:8470").describe("Where the API and `/metrics` are served."),
    insecure: insecureSchema,
    nats: natsSchema.optional().describe("A broker that runs apart. Without one, the hub starts its own."),
    brokerListen: field.hostPort
      .refine(isLoopback, "the hub's own broker has no authentication, so it must be on loopback")
      .prefault("127.0.0.1:4222")
      .describe("Where the hub's own broker listens, on loopback."),
    maxSites: field
      .integer(1, 100_000)
      .prefault(limits.sites)
      .describe("The most sites that the hub holds. Further ones are refused as `site_cap`."),
  })
  .superRefine(checkExposure);

export const hubOverrides = {
  listen: { setting: ["listen"] },
  insecure: { setting: ["insecure"] },
  nats: natsOverride,
  brokerListen: { setting: ["brokerListen"] },
};

export type HubSettings = z.output<typeof hubSchema>;
export type HubFlags = SettingsFlags<keyof typeof hubOverrides>;

export function loadHubSettings(flags: HubFlags, env?: Environment, file?: SettingsFile): HubSettings {
  return loadSettings({ schema: hubSchema, overrides: hubOverrides }, flags, env, file);
}

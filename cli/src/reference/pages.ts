import { snapshotJsonSchema } from "@gridsig/contract";
import { cliPage } from "./cli-page.ts";
import { reasonsPage } from "./reasons-page.ts";
import { settingsPage } from "./settings-page.ts";
import { signalsPage } from "./signals-page.ts";

export const referenceFolder = new URL("../../../docs/reference/", import.meta.url);

export const pages: Readonly<Record<string, () => string>> = {
  "signals.md": signalsPage,
  "reasons.md": reasonsPage,
  "settings.md": settingsPage,
  "cli.md": cliPage,
  "snapshot.schema.json": () => `${JSON.stringify(snapshotJsonSchema(), null, 2)}\n`,
};

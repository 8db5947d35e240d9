import { writeFileSync } from "node:fs";
import { dashboardFiles } from "./dashboard.ts";

for (const [name, json] of Object.entries(dashboardFiles())) {
  writeFileSync(new URL(`../${name}`, import.meta.url), json);
}

import { writeFileSync } from "node:fs";
import { pages, referenceFolder } from "./pages.ts";

for (const [name, render] of Object.entries(pages)) writeFileSync(new URL(name, referenceFolder), render());

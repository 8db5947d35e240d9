// Retakes docs/fleet-page.png from the demo, once the sparklines hold its outage and its recovery.
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { launchBrowser } from "../kit/browser.ts";
import { anyPort, cleanupScope, listening, projectRoot, spawnGridsig } from "../kit/index.ts";

const path = join(projectRoot, "docs/fleet-page.png");
const cleanUp = cleanupScope();
try {
  const browser = await launchBrowser();
  const demo = await listening(spawnGridsig(["demo", "--listen", anyPort]));
  const viewport = { width: 1360, height: 860 };
  const page = await browser.newPage({ viewport, colorScheme: "dark" });
  await page.goto(demo.url);
  await setTimeout(62_000);
  await page.screenshot({ path, fullPage: true });
  console.log(path);
} finally {
  await cleanUp();
}

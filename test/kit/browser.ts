import { type Browser, chromium } from "playwright-core";
import { onCleanup } from "./cleanup.ts";
import { requireProgram } from "./process.ts";

/** The Chromium on PATH, headless. Not in the kit's index: Playwright is slow to load. */
export async function launchBrowser(): Promise<Browser> {
  const browser = await chromium.launch({
    executablePath: requireProgram("chromium", "chromium-browser", "google-chrome"),
    args: ["--disable-gpu", "--disable-quic"],
  });
  onCleanup(() => browser.close());
  return browser;
}

import { type Finding, identify, Scraper } from "@gridsig/site-agent/identify";

/** Each address gets a scraper of its own, so that a token reaches no other. */
export async function probeDirectly(url: string, timeoutMs: number, tokenFile?: string): Promise<Finding> {
  const scraper = new Scraper({ timeoutMs, tokenFile });
  try {
    return await identify(url, scraper);
  } finally {
    await scraper.close();
  }
}

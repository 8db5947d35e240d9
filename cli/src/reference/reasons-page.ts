import { type ReadinessReasonSpec, readinessReasons, refusalReasons, scrapeResults } from "@gridsig/contract";
import { code, page, table } from "./markdown.ts";

export function reasonsPage(): string {
  return page(
    "Reasons",
    "Each reason is a permanent label value, safe to use in alerts. The [runbook](../runbook.md) has an entry for each.",
    "## Refusals",
    "The `reason` of `grid_peer_signals_refused_total`. A refused message counts 1 and changes nothing. " +
      "A refused signal counts 1, and the rest of its snapshot is kept. " +
      "`gridsig check snapshot.json` shows what a hub would refuse of a saved snapshot.",
    table(
      ["Reason", "Refuses a", "When", "Fix"],
      Object.entries(refusalReasons).map(([name, { refuses, when, fix }]) => [
        code(name),
        refuses,
        when,
        fix,
      ]),
    ),
    "## Readiness",
    "The `reason` of a provider's condition, and of `grid_provider_status`.",
    table(
      ["Reason", "Status", "When", "Fix"],
      Object.entries<ReadinessReasonSpec>(readinessReasons).map(([name, { statuses, when, fix }]) => [
        code(name),
        statuses.join(" or "),
        when,
        fix,
      ]),
    ),
    "## Scrape results",
    "The `result` of `grid_provider_scrape_total`.",
    table(
      ["Result", "Meaning"],
      Object.entries(scrapeResults).map(([name, meaning]) => [code(name), meaning]),
    ),
  );
}

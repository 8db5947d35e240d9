import { readEventStream } from "@gridsig/client";
import type { EventStreamEvents, FleetEvent } from "@gridsig/contract";
import { type Attempt, type HubApi, keepAsking } from "./hub-api.ts";

const maxEvents = 50;
const retryMs = 2000;

export interface EventLog {
  /** Newest first. */
  events: readonly FleetEvent[];
  /** False while the stream is down, or the hub says that its history is partial. */
  complete: boolean;
}

/** The log that it returns is kept up to date. */
export function followEvents(hub: HubApi): EventLog {
  const log: EventLog = { events: [], complete: false };
  // Each connection starts from the hub's latest events, which are all that the page shows: it needs no cursor.
  const attempt: Attempt = async (get, heard) => {
    // A browser opens six connections to a host at most, so a tab that nobody sees gives this one up.
    if (document.hidden) throw new Error("the tab is hidden");
    const { ok, body } = await get(`v1/events?last=${maxEvents}`, { accept: "text/event-stream" });
    if (!ok || !body) throw new Error("no event stream");
    let events: FleetEvent[] = [];
    let synced = false;
    for await (const item of readEventStream(body)) {
      if (document.hidden) break;
      heard();
      if (item.kind !== "event") continue;
      if (item.event === "fleet-event") events = [JSON.parse(item.data), ...events.slice(0, maxEvents - 1)];
      if (item.event === "synced") {
        const { partial }: EventStreamEvents["synced"] = JSON.parse(item.data);
        log.complete = !partial;
        synced = true;
      }
      if (synced) log.events = events;
    }
    throw new Error("the event stream ended");
  };
  void keepAsking(hub, retryMs, attempt, () => {
    log.complete = false;
  });
  return log;
}

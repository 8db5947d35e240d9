// `gridsig/client`. The workspace's index has more, for the hub, the page and the commands.
export type { Candidate, ProviderView, SiteView } from "@gridsig/contract";
export { type Client, type ClientOptions, createClient } from "./client.ts";
export type { ClientClock } from "./clock.ts";
export { readEventStream, type StreamItem } from "./event-stream.ts";
export { LiveView, type LiveViewOptions, type ViewStatus } from "./live-view.ts";
export type { Outcome, Picked } from "./picker.ts";
export { type Ranking, type RankOptions, rank } from "./ranking.ts";
export type { LinkStatus } from "./shard.ts";
export type { WatchFilter } from "./watch.ts";

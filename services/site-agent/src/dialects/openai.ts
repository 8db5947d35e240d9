import type { Dialect } from "./dialect.ts";

/** A server with no metrics. Its answer to `GET /v1/models` shows that it is ready; its load stays unknown. */
export const openai: Dialect = {
  engine: "openai",
  series: [],
  sources: {},
  remedy: "the server must answer GET /v1/models",
  readyWhenEmpty: true,
  read: () => ({ endpoints: 1 }),
  activity: () => ({}),
  modelOf: () => undefined,
};

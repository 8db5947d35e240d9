export * from "./metrics.ts";
export * from "./probes.ts";
export * from "./problem.ts";
export * from "./server.ts";
export * from "./stream.ts";

export * from "./capacity.ts";
export * from "./picker.ts";
export * from "./ranking.ts";

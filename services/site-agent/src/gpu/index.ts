export { gpuSeries } from "./devices.ts";
export type { GpuDevice } from "./exporter.ts";
export { type GpuOptions, GpuState, maxGpus } from "./gpu-state.ts";
export type { GpuSelector } from "./selector.ts";

import type { ProviderSignalName } from "@gridsig/contract";
import { counter, gauge, histogram, type Series, summary } from "./series.ts";

const llmd = (name: string): string[] => [`llm_d_epp_${name}`, `llm_d_router_epp_${name}`];
const objective = (name: string): string[] => [`inference_objective_${name}`, `inference_model_${name}`];
const average = (name: string): Series => gauge(...llmd(`average_${name}`), `inference_pool_average_${name}`);

export const series = {
  ready: gauge(...llmd("ready_endpoints"), "inference_pool_ready_pods"),
  averageRunning: average("running_requests"),
  averageQueue: average("queue_size"),
  averageKvCache: average("kv_cache_utilization"),
  inFlight: gauge(...llmd("inflight_requests")),
  running: gauge(...llmd("request_running"), ...objective("running_requests")),
  held: gauge(...llmd("flow_control_queue_size"), "inference_extension_flow_control_queue_size"),
  heldTime: summary(...llmd("flow_control_request_queue_duration_seconds")),
  ttft: histogram(...llmd("request_ttft_seconds"), ...objective("request_ttft_seconds")),
  tpot: summary(...llmd("request_streaming_tpot_seconds"), ...objective("request_tpot_seconds")),
  inputTokens: summary(...llmd("request_input_tokens"), ...objective("input_tokens")),
  outputTokens: summary(...llmd("request_output_tokens"), ...objective("output_tokens")),
  cachedTokens: summary(...llmd("request_cached_tokens"), ...objective("prompt_cached_tokens")),
  duration: summary(...llmd("request_duration_seconds"), ...objective("request_duration_seconds")),
  requests: counter(...llmd("request_total"), ...objective("request_total")),
  errors: counter(...llmd("request_error_total"), ...objective("request_error_total")),
};

type Relay = readonly [ProviderSignalName, Series];
const relay = (name: ProviderSignalName): Relay => [
  name,
  gauge(name, name.replace("llm_d_epp_", "llm_d_router_epp_")),
];

export const relayedCounts = [relay("llm_d_epp_ready_endpoints"), relay("inference_pool_ready_pods")];
export const relayedQueue = relay("llm_d_epp_flow_control_queue_size");
export const relayedAverages = [
  relay("llm_d_epp_average_queue_size"),
  relay("llm_d_epp_average_running_requests"),
  relay("llm_d_epp_average_kv_cache_utilization"),
  relay("inference_pool_average_queue_size"),
  relay("inference_pool_average_running_requests"),
  relay("inference_pool_average_kv_cache_utilization"),
];

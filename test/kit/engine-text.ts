export interface VllmState {
  readonly model: string;
  readonly running: number;
  readonly waiting: number;
  readonly kv: number;
  readonly finished?: number;
}

/** The least that reads as a vLLM, for tests that need exact values. */
export function vllmText({ model, running, waiting, kv, finished = 0 }: VllmState): string {
  const labels = `engine="0",model_name=${JSON.stringify(model)}`;
  return `vllm:num_requests_running{${labels}} ${running}
vllm:num_requests_waiting{${labels}} ${waiting}
vllm:kv_cache_usage_perc{${labels}} ${kv}
vllm:num_preemptions_total{${labels}} 0
vllm:request_success_total{${labels},finished_reason="stop"} ${finished}
vllm:e2e_request_latency_seconds_bucket{${labels},le="+Inf"} ${finished}
vllm:e2e_request_latency_seconds_sum{${labels}} ${2 * finished}
vllm:e2e_request_latency_seconds_count{${labels}} ${finished}
`;
}

export interface EppState {
  readonly readyEndpoints: number;
  readonly averageRunning: number;
  readonly averageQueue: number;
}

/** The least that reads as an EPP with one pool. */
export function eppText({ readyEndpoints, averageRunning, averageQueue }: EppState): string {
  return `llm_d_epp_ready_endpoints{name="pool"} ${readyEndpoints}
llm_d_epp_average_running_requests{name="pool"} ${averageRunning}
llm_d_epp_average_queue_size{name="pool"} ${averageQueue}
`;
}

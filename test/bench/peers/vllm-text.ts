const labels = 'engine="0",model_name="example-org/example-model-32b"';
const bytes = 57_000;
const bounds = [
  0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80, 160, 640,
];

const read = [
  "time_to_first_token_seconds",
  "e2e_request_latency_seconds",
  "inter_token_latency_seconds",
  "request_time_per_output_token_seconds",
  "request_prefill_time_seconds",
  "request_prompt_tokens",
  "request_prefill_kv_computed_tokens",
];

const header = (name: string, type: string): string =>
  `# HELP vllm:${name} What the engine has to say about ${name}.\n# TYPE vllm:${name} ${type}\n`;
const single = (name: string, type: string, value: number): string =>
  `${header(name, type)}vllm:${name}{${labels}} ${value.toFixed(1)}\n`;

function histogram(name: string, count: number): string {
  const buckets = [...bounds, "+Inf"].map(
    (le, index) =>
      `vllm:${name}_bucket{${labels},le="${le}"} ${Math.floor((count * (index + 1)) / (bounds.length + 1))}.0\n`,
  );
  const totals = `vllm:${name}_count{${labels}} ${count}.0\nvllm:${name}_sum{${labels}} ${count * Math.PI}\n`;
  return header(name, "histogram") + buckets.join("") + totals;
}

/** 57 KB in the shape of a busy vLLM's metrics, most of it histograms, with every counter rising each second. */
export function busyVllmText(second: number): string {
  const requests = 1000 + 40 * second;
  let text = [
    single("num_requests_running", "gauge", second % 32),
    single("num_requests_waiting", "gauge", second % 3),
    single("kv_cache_usage_perc", "gauge", 0.5),
    single("num_preemptions_total", "counter", second),
    single("prompt_tokens_total", "counter", requests * 900),
    single("generation_tokens_total", "counter", requests * 150),
    single("request_success_total", "counter", requests),
    ...read.map((name) => histogram(name, requests)),
  ].join("");
  for (let other = 0; text.length < bytes - 1000; other++)
    text += histogram(`request_other_${other}_seconds`, requests);
  return text;
}

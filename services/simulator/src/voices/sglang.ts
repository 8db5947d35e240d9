import { type Sequence, secondsPerOutputToken } from "../model/sequence.ts";
import { rejections } from "../rejections.ts";
import type { Voice, VoiceContext } from "./voice.ts";

/** Each endpoint is a data-parallel rank of this many tensor-parallel ones, which all report the same requests. */
const tensorRanks = 2;

export function sglangVoice({ pool, profile, clock, metrics }: VoiceContext): Voice {
  const byRank = ["model_name", "engine_type", "dp_rank", "tp_rank", "pp_rank", "moe_ep_rank"];
  const running = metrics.gauge("sglang:num_running_reqs", "Requests in the batch.", byRank);
  const waiting = metrics.gauge("sglang:num_queue_reqs", "Requests in the queue.", byRank);
  const kvCache = metrics.gauge("sglang:token_usage", "Share of the KV cache in use, 0 to 1.", byRank);
  const retracted = metrics.counter("sglang:num_retracted_requests_total", "Requests put back.", byRank);

  const by = ["model_name", "engine_type"];
  const promptTokens = metrics.counter("sglang:prompt_tokens_total", "Prompt tokens of ended requests.", by);
  const outputTokens = metrics.counter("sglang:generation_tokens_total", "Tokens of ended requests.", by);
  const finished = metrics.counter("sglang:num_requests_total", "Requests ended.", by);
  const tokenGap = metrics.histogram("sglang:inter_token_latency_seconds", "Gap between tokens.", by);
  const duration = metrics.histogram("sglang:e2e_request_latency_seconds", "Arrival to last token.", by);
  const ttft = metrics.histogram("sglang:time_to_first_token_seconds", "Arrival to first output.", [
    ...by,
    "is_streaming",
  ]);
  const http = metrics.counter("sglang:http_responses_total", "Answers.", [
    "endpoint",
    "method",
    "status_code",
  ]);

  const labelsOf = (model: string): Record<string, string> => ({ model_name: model, engine_type: "unified" });
  const ranksOf = (model: string, endpoint: number): Record<string, string | number>[] =>
    Array.from({ length: tensorRanks }, (_, rank) => ({
      ...labelsOf(model),
      dp_rank: endpoint,
      tp_rank: rank,
      pp_rank: 0,
      moe_ep_rank: 0,
    }));
  const answered = (status: number): void =>
    http.inc({ endpoint: "/v1/chat/completions", method: "POST", status_code: status });
  const secondsOf = ({ arrivedAt }: Sequence): number => (clock.now() - arrivedAt) / 1000;
  const firstOutput = (sequence: Sequence): void =>
    ttft.observe(
      { ...labelsOf(sequence.model), is_streaming: String(sequence.streaming) },
      secondsOf(sequence),
    );

  return {
    outlivesEngines: false,
    refresh() {
      for (const [endpoint, engine] of pool.engines.entries()) {
        for (const model of profile.models) {
          const ofModel = (sequence: Sequence): boolean => sequence.model === model;
          for (const labels of ranksOf(model, endpoint)) {
            running.set(labels, engine.running.filter(ofModel).length);
            waiting.set(labels, engine.waiting.filter(ofModel).length);
            kvCache.set(labels, engine.kvCacheUsage);
          }
        }
      }
    },
    rejected: (rejection) => answered(rejections[rejection].status),
    preempted(sequence, endpoint) {
      for (const labels of ranksOf(sequence.model, endpoint)) retracted.inc(labels);
    },
    token(sequence) {
      if (sequence.streaming && sequence.generated === 1) firstOutput(sequence);
    },
    ended(sequence, ending) {
      if (ending !== "aborted") answered(ending === "completed" ? 200 : 500);
      if (ending !== "completed") return;
      // With no stream, the first output is the whole answer.
      if (!sequence.streaming) firstOutput(sequence);
      const labels = labelsOf(sequence.model);
      finished.inc(labels);
      promptTokens.inc(labels, sequence.promptTokens);
      outputTokens.inc(labels, sequence.generated);
      duration.observe(labels, secondsOf(sequence));
      const gap = secondsPerOutputToken(sequence, clock.now()) ?? 0;
      for (let token = 1; token < sequence.generated; token++) tokenGap.observe(labels, gap);
    },
  };
}

import type { VoiceName } from "../profile.ts";
import { eppVoice } from "./epp.ts";
import { sglangVoice } from "./sglang.ts";
import { vllmVoice } from "./vllm.ts";
import type { Voice, VoiceContext } from "./voice.ts";

export const voices: Readonly<Record<VoiceName, (context: VoiceContext) => Voice>> = {
  vllm: vllmVoice,
  sglang: sglangVoice,
  epp: eppVoice,
};

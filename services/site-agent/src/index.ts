export { type Agent, type AgentOptions, type RunSettings, startAgent } from "./agent.ts";

export * from "./profile.ts";
export * from "./random.ts";
export * from "./settings.ts";
export * from "./simulator.ts";
export * from "./standalone.ts";
export * from "./traffic/chat-client.ts";
export * from "./traffic/generator.ts";

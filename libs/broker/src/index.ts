export { findNatsServer, installedNatsServer, type NatsServerBinary } from "./binary.ts";
export { type Broker, type BrokerOptions, startBroker } from "./broker.ts";
export { brokerConfig, type ConfigBlock, renderConfig } from "./config.ts";
export { findProgram } from "./find-program.ts";
export { launchServer, type ServerProcess } from "./server-process.ts";

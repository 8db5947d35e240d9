export { HubState, openState, type SaveRoster } from "./hub-state.ts";
export { stagePrivateFile, writePrivateFile } from "./private-file.ts";

export { HubState, openState, type SaveRoster } from "./hub-state.ts";
export { fileFailure, stagePrivateFile } from "./private-file.ts";

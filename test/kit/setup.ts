import { afterAll, beforeEach } from "vitest";
import { cleanupScope } from "./cleanup.ts";

afterAll(cleanupScope());
beforeEach(() => cleanupScope());

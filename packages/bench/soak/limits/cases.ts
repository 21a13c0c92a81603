import type { Cases } from "./case.js";
import { mcpCases } from "./mcp-cases.js";
import { mediaCases } from "./media-cases.js";
import { replyCases } from "./reply-cases.js";
import { toolCases } from "./tool-cases.js";

export const CASES: Cases = { ...toolCases, ...replyCases, ...mediaCases, ...mcpCases };

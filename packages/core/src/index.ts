export { call } from "./decorators/call";
export { prompt } from "./decorators/prompt";
export { retry } from "./decorators/retry";
export { tool } from "./decorators/tool";
export * as llm from "./llm";

// The contract with @toolscope/compiler.
export type * from "./schema/signature";

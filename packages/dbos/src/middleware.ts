import { DBOS } from "@dbos-inc/dbos-sdk";
import type { llm } from "toolscope";
import { awaitDecisions } from "./approvals";
import { recordRequest } from "./requests";
import { claimWrite, recordCall } from "./tool-calls";

/**
 * Middleware that makes each model request and tool call inside a DBOS workflow a recorded step, and
 * each confirmation a durable wait. Elsewhere it does nothing. Install it first: `llm.use(durable())`.
 */
export function durable(): llm.Middleware {
  return {
    request: (request, next) => (DBOS.isInWorkflow() ? recordRequest(request, next) : next()),
    schedule: (attempt, next) => (DBOS.isInWorkflow() ? recordCall(attempt, next) : next()),
    tool: claimWrite,
    confirm: (round) => (DBOS.isInWorkflow() ? awaitDecisions(round) : undefined),
  };
}

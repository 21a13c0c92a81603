// What loading refuses, so that a conversation never goes on with less care than it had.
import type { Origin } from "../environment/host";
import { RestoreError } from "../errors";
import { mayNeedDecision } from "../execution/approvals";
import type { Round } from "../execution/round";
import type { ToolCall } from "../messages/content";
import type { Tool } from "../tools/tool";
import type { Toolkit } from "../tools/toolkit";
import { type LoadSettings, type SavedResponse, schemaHash } from "./form";

/** The code that a saved response is loaded with. */
export interface GivenCode {
  readonly tools?: unknown;
  readonly authorize?: unknown;
  readonly format?: unknown;
  readonly middleware?: readonly unknown[] | undefined;
}

/** @param added Where it is loaded from a call: what was given besides that call's own options. */
export function checkNothingDropped(
  form: SavedResponse,
  given: GivenCode,
  { host }: Origin,
  added?: GivenCode,
): void {
  const refuse = (had: string, remedy: string): never => {
    throw new RestoreError(`The saved response's call had ${had}. ${remedy}`);
  };
  if (form.hasHost && !host) {
    refuse(
      "an application's providers, middleware and guards",
      "Under NestJS, restore it in a route's handler or inside ToolscopeService.run().",
    );
  }
  if (added && form.asked) {
    // The call's decorator may have changed on purpose, but what its body gave is not in it.
    const missing = (["tools", "format", "authorize", "middleware"] as const).find(
      (name) => form.asked!.includes(name) && !added[name],
    );
    if (missing)
      refuse(`${missing} from llm.ask`, `Give ${missing} to llm.restore too, beside call.`);
    return;
  }
  if (form.hasAuthorize && !given.authorize)
    refuse("an authorize function", "Give it to llm.restore too, so that it still applies.");
  if (form.formattingMode && !given.format)
    refuse("a format", "Give it to llm.restore too, so that the answer is still checked.");
  if (form.middlewareCount > (given.middleware?.length ?? 0)) {
    refuse(
      `middleware, ${form.middlewareCount} in all`,
      "Give it to llm.restore too, so that it still applies. In place of one that you have retired, give { request: (request, next) => next() }.",
    );
  }
}

/** Whoever holds an unsigned form can write an approval into it. */
export function checkApprovalsAreReal(
  form: SavedResponse,
  fromOwnStore: boolean | undefined,
): void {
  if (form.signature !== undefined || fromOwnStore || !hasUnspentApproval(form)) return;
  throw new RestoreError(
    "The saved response is not signed, and holds the approval of a write that has not run. Save it with response.save({ secret }) or, if it never left your own store, give llm.restore { fromOwnStore: true }.",
  );
}

function hasUnspentApproval({ calls }: SavedResponse): boolean {
  return calls.some(
    ({ decision, output, subAgent }) =>
      (decision?.approved && !output) || (subAgent && hasUnspentApproval(subAgent)),
  );
}

/**
 * The tools that were offered then, however many are given now, and the names of those that have changed.
 * @param toolCalls Those of the last reply. A change matters only to one that is still open.
 */
export function matchTools(
  form: SavedResponse,
  toolCalls: readonly ToolCall[],
  { tools }: Toolkit,
  { acceptToolChanges, usesCurrent }: LoadSettings,
): { offered: Tool[]; changed: Set<string> } {
  const given = new Map(tools.map((tool) => [tool.name, tool]));
  const open = new Set(
    toolCalls.filter((_, at) => !form.calls[at]?.output).map(({ name }) => name),
  );
  const stale = form.tools.filter(({ name, schema }) =>
    given.has(name)
      ? open.has(name) && schemaHash(given.get(name)!.parameters) !== schema
      : open.has(name) || !usesCurrent,
  );
  if (stale.length > 0 && !acceptToolChanges) {
    const faults = stale.map(
      ({ name }) => `"${name}" ${given.has(name) ? "has other parameters now" : "is missing"}`,
    );
    throw new RestoreError(
      `The saved response's tools do not match: ${faults.join(", ")}. Give llm.restore the same tools, or set acceptToolChanges: true.`,
    );
  }
  return {
    offered: form.tools.flatMap(({ name }) => given.get(name) ?? []),
    changed: new Set(stale.map(({ name }) => name)),
  };
}

export function checkStillConfirmed({ executions, offered }: Round): void {
  for (const execution of executions) {
    const { name } = execution.toolCall;
    const { shown, decision } = execution.approval;
    const isPending = shown !== undefined && !decision && !execution.hasStarted;
    if (isPending && !mayNeedDecision(execution, offered.get(name))) {
      throw new RestoreError(
        `The saved response's call of "${name}" waits for approval, but that tool would now run without one. Give it write: "confirm", or set acceptToolChanges: true.`,
      );
    }
  }
}

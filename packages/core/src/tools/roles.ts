// For integrations that show or store tool calls.
import { roundOf } from "../execution/dispatch";
import type { Offered } from "../execution/runnable";
import { intentOf, type UnknownWrite } from "../execution/unknown-writes";
import type { ToolCall } from "../messages/content";
import { OFFERED, type Toolkit } from "./toolkit";

/** What kind of tool a call names. One that was not offered counts as a read. */
export type ToolRole = "read" | "write" | "client" | "subAgent";

/** The role of the tool that has this name. */
export function roleIn(toolkit: Toolkit, name: string): ToolRole {
  return roleAmong(toolkit[OFFERED], name);
}

/** The role of the tool that a whole reply's call names. */
export function roleOf(toolCall: ToolCall): ToolRole {
  return roleAmong(roundOf(toolCall)?.offered, toolCall.name);
}

/** If a whole reply's call is a write: what a conversation has to know of it while its outcome is unknown. */
export function writeOf(toolCall: ToolCall): UnknownWrite | undefined {
  const round = roundOf(toolCall);
  const definition = round?.offered.get(toolCall.name)?.definition();
  if (!definition?.write) return undefined;
  const { idempotencyKey } = round!.executions.find((each) => each.toolCall === toolCall)!;
  return { intent: intentOf(toolCall, definition), idempotencyKey };
}

function roleAmong(offered: Offered | undefined, name: string): ToolRole {
  const tool = offered?.get(name);
  if (tool?.subAgent) return "subAgent";
  const { shape, write } = tool?.definition() ?? {};
  return shape?.isClient ? "client" : write ? "write" : "read";
}

// For integrations that show or store tool calls.
import { roundOf } from "../execution/dispatch";
import type { Offered } from "../execution/runnable";
import { intentOf } from "../execution/unknown-writes";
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

/** For a whole reply's call of a write: a hash that a repeat of it has too. */
export function writeIntentOf(toolCall: ToolCall): string | undefined {
  const definition = roundOf(toolCall)?.offered.get(toolCall.name)?.definition();
  return definition?.write && intentOf(toolCall, definition);
}

function roleAmong(offered: Offered | undefined, name: string): ToolRole {
  const tool = offered?.get(name);
  if (tool?.subAgent) return "subAgent";
  const { shape, write } = tool?.definition() ?? {};
  return shape?.isClient ? "client" : write ? "write" : "read";
}

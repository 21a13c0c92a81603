import { checkOptions, messageOf } from "../errors";
import { LIMIT_RULES } from "../execution/limits";
import { RunBounds } from "../execution/run-bounds";
import type { Format } from "../formats/format";
import { UNKNOWN_CHARGES, withCharges } from "../messages/bill";
import { toMessages } from "../messages/conversation";
import type { AssistantMessage, Message } from "../messages/message";
import type { LoadSettings, SavedResponse } from "../saving/form";
import { loadCalls } from "../saving/load-calls";
import { checkStillConfirmed, matchTools } from "../saving/load-checks";
import { damaged } from "../saving/read";
import { withoutUndefined } from "../schema/json-schema";
import { WebSearchTool } from "../tools/provider-tool";
import { Toolkit, toolkitOf } from "../tools/toolkit";
import { newConversation, type Start } from "./conversation";
import { prepareFormat } from "./formatting";
import { TURN, WITH_SETTINGS } from "./keys";
import { Model } from "./model";
import { KEPT_RULES, type RequestOptions } from "./options";
import { Response } from "./response";
import { RunState } from "./run-state";
import type { Turn } from "./turn";

/**
 * Makes a saved response into a turn again.
 * @param modelFor Gives the model to go on with, from the one that was saved.
 * @param options Their `format` has been through `toFormat`.
 */
export async function loadTurn(
  form: SavedResponse,
  modelFor: (saved: Model) => Model,
  options: RequestOptions,
  start: Start,
  settings: LoadSettings,
): Promise<Turn> {
  const { messages, message, model, kept } = rebuild(form);
  const current = toolkitOf(options.tools);
  const toolCalls = message.content.filter((part) => part.type === "tool_call");
  const { offered, changed } = matchTools(form, toolCalls, current, settings);
  const toolkit = new Toolkit(form.webSearch ? [...offered, new WebSearchTool()] : offered);
  const format = options.format as Format | undefined;
  await prepareFormat(format);

  const given = settings.usesCurrent
    ? { ...kept, ...withoutUndefined(options), tools: current }
    : { ...options, ...kept, tools: toolkit };
  const conversation = newConversation(modelFor(model), given, start, form);
  const run = new RunState(
    conversation,
    new RunBounds({ timeoutMs: options.timeoutMs ?? form.timeoutMs }),
  );
  const { toolRounds, totalUsage } = form;
  const turn = new Response({ conversation, run, messages, options: {}, toolRounds, totalUsage })[
    TURN
  ];
  turn.toolkit = toolkit;
  turn.bill = withCharges(undefined, form.charges ?? UNKNOWN_CHARGES);
  turn.hasUncounted = form.hasUncounted === true;
  turn.toolChoice = form.toolChoice;
  run.moveTo(turn);

  const formattingMode =
    format?.mode ?? (form.formattingMode === "parser" ? undefined : form.formattingMode);
  await turn.receive({ ...form.reply, message, raw: null, formattingMode }, undefined, (round) => {
    loadCalls(form, round, changed, settings);
    if (!settings.acceptToolChanges) checkStillConfirmed(round);
  });
  turn.isWhole = true;
  return turn;
}

/** Params are not checked, since an earlier version took any value. */
function modelOf({ id: modelId, params }: SavedResponse["model"]): Model {
  return new Model(modelId)[WITH_SETTINGS]({ modelId, params });
}

function rebuild(form: SavedResponse): {
  messages: readonly Message[];
  message: AssistantMessage;
  model: Model;
  kept: RequestOptions;
} {
  try {
    const all = toMessages(form.messages as Message[], { mayEndInCalls: true });
    const message = all.at(-1)!;
    if (message.role !== "assistant") throw new Error("its last message is not a reply");
    const limits = Object.fromEntries(
      Object.entries(form.limits).map(([name, value]) => [name, value ?? Infinity]),
    );
    checkOptions("its limits", limits, LIMIT_RULES);
    const { prices, summarizeWith } = form;
    const others = { prices, summarizeWith: summarizeWith && modelOf(summarizeWith) };
    checkOptions("it", others, KEPT_RULES);
    const kept = { ...limits, ...withoutUndefined(others) };
    return { messages: all.slice(0, -1), message, model: modelOf(form.model), kept };
  } catch (cause) {
    throw damaged(messageOf(cause), { cause });
  }
}

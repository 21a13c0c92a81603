import { llm } from "toolscope";
import { checkOptions, optionRules } from "toolscope/integration";
import { Content } from "./content";
import { MessageWriter } from "./messages";
import { startRequest } from "./request-step";
import { followRun } from "./run";
import { recordStep, type Settings } from "./step";
import { startTool } from "./tool-step";
import { abandonAll, DEFAULT_IDLE_TIMEOUT_MS } from "./watch";

/** What `instrumentLlm` takes. */
export interface InstrumentOptions {
  /** Records messages, tool arguments and results, and the text of errors. Defaults to false. */
  recordContent?: boolean | undefined;
  /** Where each recorded text is cut. Defaults to 4,096 characters. */
  maxTextLength?: number | undefined;
  /** How long a run may go with no request or tool before it ends as abandoned. Defaults to 60,000. */
  idleTimeoutMs?: number | undefined;
}

let settings: Settings;
let remove: (() => void) | undefined;

/** Records every run, request and tool call of the process. Calling it again only replaces the options. */
export function instrumentLlm(options: InstrumentOptions = {}): void {
  checkOptions("instrumentLlm()", options, {
    recordContent: optionRules.flag,
    maxTextLength: optionRules.wholeNumber(1),
    idleTimeoutMs: optionRules.wholeNumber(1),
  });
  const { recordContent, maxTextLength, idleTimeoutMs = DEFAULT_IDLE_TIMEOUT_MS } = options;
  const content = recordContent ? new Content(maxTextLength) : undefined;
  settings = { idleTimeoutMs, content, messages: content && new MessageWriter(content) };
  remove ??= llm.use({
    request: (request, next) => recordStep(() => startRequest(request, settings), next),
    tool: (attempt, next) => recordStep(() => startTool(attempt, settings), next),
    onEvent: followRun,
  });
}

/** Stops recording, and ends the runs that are open so that they can be exported. */
export function uninstrumentLlm(): void {
  remove?.();
  remove = undefined;
  abandonAll();
}

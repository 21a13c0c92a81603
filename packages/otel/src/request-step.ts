import { type Attributes, type Span, SpanKind } from "@opentelemetry/api";
import { llm } from "toolscope";
import {
  answeredAttributes,
  askedAttributes,
  finishReasonOf,
  providerName,
  settingAttributes,
  usageAttributes,
} from "./conventions";
import { recordRequest } from "./metrics";
import { spanOfRun } from "./run";
import { endSpan, errorType, markFailed, safely } from "./spans";
import type { Settings, Step } from "./step";

/** A reply that middleware gives again from its cache has used no more tokens. */
const counted = new WeakSet<llm.Usage>();

/** The `chat` span and the metrics of one request, with all of its tries. */
export function startRequest(
  request: llm.ModelRequest,
  { idleTimeoutMs, content, messages }: Settings,
): Step<llm.Reply> {
  const asked = askedAttributes(request.modelId);
  const run = spanOfRun(request.run, asked, idleTimeoutMs);
  const operation = { "gen_ai.operation.name": "chat", ...asked };
  const scope = run.startStep(`chat ${String(asked["gen_ai.request.model"])}`, {
    kind: SpanKind.CLIENT,
    attributes: { ...operation, ...settingAttributes(request) },
  });
  const { span } = scope;
  const startedAt = performance.now();
  if (messages && span.isRecording())
    safely(() => span.setAttribute("gen_ai.input.messages", messages.input(request.messages)));

  function end(ending: Attributes, usage: llm.Usage | null, describe: () => void): void {
    const attributes = { ...operation, ...ending };
    safely(() => recordRequest(attributes, performance.now() - startedAt, usage));
    endSpan(span, () => {
      span.setAttributes(ending);
      addFailedTries(span, request.retryFailures);
      describe();
    });
    run.stepEnded(span);
  }

  return {
    scope,
    returned(reply): void {
      const usage = reply.usage && !counted.has(reply.usage) ? reply.usage : null;
      if (usage) counted.add(usage);
      const answered = answeredAttributes(reply);
      end(answered, usage, () => {
        const reason = finishReasonOf(reply);
        span.setAttribute("gen_ai.response.finish_reasons", [reason]);
        if (usage) span.setAttributes(usageAttributes(usage));
        if (messages)
          span.setAttribute("gen_ai.output.messages", messages.output(reply.message, reason));
      });
      run.add(answered, usage);
    },
    threw(thrown): void {
      const provider = thrown instanceof llm.ProviderError && thrown.provider;
      const ending = {
        "error.type": errorType(thrown),
        ...(provider && { "gen_ai.provider.name": providerName(provider) }),
      };
      end(ending, null, () => {
        markFailed(span, thrown, content);
      });
    },
  };
}

function addFailedTries(span: Span, failures: readonly llm.RetryFailure[]): void {
  for (const { model, exception } of failures) {
    span.addEvent("toolscope.failed_try", {
      ...askedAttributes(model.modelId),
      "error.type": errorType(exception),
    });
  }
}

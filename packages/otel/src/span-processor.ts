import type { Span } from "@opentelemetry/api";
import { currentScope } from "./scope";
import { sessionAttributes } from "./spans";
import { abandonAll } from "./watch";

/**
 * List it first in the SDK's `spanProcessors`. It marks other libraries' spans with the session,
 * and ends open runs when the SDK shuts down, in time for the processors after it to export them.
 */
export const spanProcessor = {
  onStart(span: Span): void {
    const attributes = sessionAttributes(currentScope().session);
    if (attributes) span.setAttributes(attributes);
  },
  onEnd(): void {},
  async forceFlush(): Promise<void> {},
  async shutdown(): Promise<void> {
    abandonAll();
  },
};

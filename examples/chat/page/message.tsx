import { isToolUIPart } from "ai";
import type { ReactNode } from "react";
import type { Message } from "./api";
import { type Decision, ToolCard } from "./tool-card";

interface Props {
  message: Message;
  isLive: boolean;
  onDecide: (decision: Decision) => void;
}

export function MessageView({ message, isLive, onDecide }: Props): ReactNode {
  const { role, parts, metadata } = message;
  return (
    <article className={role} aria-label={role === "user" ? "You" : "Assistant"}>
      {withoutRetried(parts).map((part, index) => {
        if (part.type === "text") return <p key={index}>{part.text}</p>;
        if (isToolUIPart(part))
          return <ToolCard key={index} part={part} isLive={isLive} onDecide={onDecide} />;
        return null;
      })}
      {metadata?.status === "aborted" && <small>Stopped</small>}
    </article>
  );
}

/** A request that is retried takes back what its step had shown. */
function withoutRetried(parts: Message["parts"]): Message["parts"] {
  const kept: Message["parts"] = [];
  for (const part of parts) {
    if (part.type !== "data-retry") kept.push(part);
    else kept.length = kept.findLastIndex(({ type }) => type === "step-start") + 1;
  }
  return kept;
}

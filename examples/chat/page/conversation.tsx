import { useChat } from "@ai-sdk/react";
import { lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { type ReactNode, useEffect, useState } from "react";
import { loadChat, type Message, stopChat, type StoredChat } from "./api";
import { Composer } from "./composer";
import { MessageView } from "./message";
import { Problem } from "./problem";

const SUGGESTIONS = [
  "Where is my espresso machine?",
  "Refund my grinder",
  "Show my orders",
  "What is your returns policy?",
];

const UNFINISHED = new Error("The assistant could not finish its answer.");

interface Props {
  id: string;
  stored: StoredChat;
  /** The list of chats may have changed. */
  onActivity: () => void;
  /** The server knows more than the page, which has to load the chat again. */
  onStale: () => void;
}

export function Conversation({ id, stored, onActivity, onStale }: Props): ReactNode {
  const { messages, status, error, sendMessage, regenerate, addToolApprovalResponse } =
    useChat<Message>({
      id,
      messages: stored.messages,
      resume: true,
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    });
  const [ownError, setOwnError] = useState<Error>();
  // How the chat stood when it was loaded. It holds until useChat has a request of its own.
  const [storedStatus, setStoredStatus] = useState(stored.status);

  useEffect(() => {
    if (status === "ready" && storedStatus === "running") {
      // A run that ends just after the chat was loaded leaves no stream to attach to.
      const timer = setTimeout(onStale, 2000);
      return () => clearTimeout(timer);
    }
    if (status !== "ready") setStoredStatus(undefined);
    return undefined;
  }, [status, storedStatus, onStale]);

  useEffect(() => {
    setOwnError(undefined);
    onActivity();
  }, [status, onActivity]);

  function send(text: string): void {
    history.replaceState(null, "", `#${id}`);
    void sendMessage({ text });
  }

  /** Asks again only if the message was lost or its answer failed. */
  async function retry(): Promise<void> {
    const now = await loadChat(id);
    const asked = messages.findLast(({ role }) => role === "user");
    const isStored = now.messages.some((message) => message.id === asked?.id);
    if (!isStored || hasFailed(now.status)) await regenerate();
    else onStale();
  }

  const isBusy = status === "submitted" || status === "streaming" || storedStatus === "running";
  const problem = ownError ?? error ?? (hasFailed(storedStatus) ? UNFINISHED : undefined);
  return (
    <>
      <div className="scroller">
        <div className="messages" role="log" aria-label="Messages" aria-busy={isBusy}>
          {messages.length === 0 && <Welcome onPick={send} />}
          {messages.map((message) => (
            <MessageView
              key={message.id}
              message={message}
              isLive={message === messages.at(-1) && !problem}
              onDecide={(decision) => void addToolApprovalResponse(decision)}
            />
          ))}
          {isBusy && <p className="working" aria-hidden="true" />}
          {problem && <Problem error={problem} onRetry={() => void retry().catch(setOwnError)} />}
        </div>
      </div>
      {/* The stop() of useChat would only close the connection, and the run would go on. */}
      <Composer isBusy={isBusy} onSend={send} onStop={() => void stopChat(id).catch(setOwnError)} />
    </>
  );
}

function Welcome({ onPick }: { onPick: (text: string) => void }): ReactNode {
  return (
    <section className="welcome">
      <h2>How can we help, Ada?</h2>
      {SUGGESTIONS.map((text) => (
        <button key={text} onClick={() => onPick(text)}>
          {text}
        </button>
      ))}
    </section>
  );
}

function hasFailed(status: string | undefined): boolean {
  return status === "failed" || status === "interrupted";
}

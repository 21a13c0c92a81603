import { generateId } from "ai";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { type ChatSummary, deleteChat, listChats, loadChat, type StoredChat } from "./api";
import { ChatList } from "./chat-list";
import { Conversation } from "./conversation";
import { Problem } from "./problem";

interface OpenChat extends StoredChat {
  id: string;
  /** Each load begins a new `useChat`. */
  key: string;
}

/** The open chat's id is the URL's fragment. A new chat gets there with its first message. */
function idInUrl(): string | undefined {
  return /^#([\w-]{1,128})$/.exec(location.hash)?.[1];
}

function App(): ReactNode {
  const [chats, setChats] = useState<ChatSummary[]>([]);
  const [open, setOpen] = useState<OpenChat>();
  const [error, setError] = useState<Error>();

  // If this fails, the old list stays, and the conversation says what is wrong.
  const refreshList = useCallback(() => void listChats().then(setChats, () => undefined), []);

  const load = useCallback(() => {
    const id = idInUrl();
    setError(undefined);
    refreshList();
    (id ? loadChat(id) : Promise.resolve({ messages: [] })).then((stored) => {
      if (id === idInUrl()) setOpen({ ...stored, id: id ?? generateId(), key: generateId() });
    }, setError);
  }, [refreshList]);

  useEffect(() => {
    load();
    addEventListener("hashchange", load);
    return () => removeEventListener("hashchange", load);
  }, [load]);

  function remove(id: string): void {
    deleteChat(id).then(() => (id === idInUrl() ? location.replace("#") : refreshList()), setError);
  }

  return (
    <>
      <ChatList chats={chats} openId={open?.id} onDelete={remove} />
      <main>
        {error && <Problem error={error} onRetry={load} />}
        {open && !error && (
          <Conversation
            key={open.key}
            id={open.id}
            stored={open}
            onActivity={refreshList}
            onStale={load}
          />
        )}
      </main>
    </>
  );
}

createRoot(document.getElementById("app")!).render(<App />);

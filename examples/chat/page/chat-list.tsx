import type { ReactNode } from "react";
import type { ChatSummary } from "./api";

interface Props {
  chats: readonly ChatSummary[];
  openId: string | undefined;
  onDelete: (id: string) => void;
}

export function ChatList({ chats, openId, onDelete }: Props): ReactNode {
  return (
    <nav aria-label="Chats">
      <h1>Crema support</h1>
      <a className="new" href="#">
        New chat
      </a>
      <ul>
        {chats.map(({ id, title }) => (
          <li key={id}>
            <a href={`#${id}`} aria-current={id === openId && "page"}>
              {title}
            </a>
            <button aria-label={`Delete ${title}`} onClick={() => onDelete(id)}>
              ×
            </button>
          </li>
        ))}
      </ul>
    </nav>
  );
}

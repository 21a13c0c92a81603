import { type ReactNode, useState } from "react";

interface Props {
  isBusy: boolean;
  onSend: (text: string) => void;
  onStop: () => void;
}

export function Composer({ isBusy, onSend, onStop }: Props): ReactNode {
  const [text, setText] = useState("");
  const canSend = !isBusy && text.trim() !== "";
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!canSend) return;
        onSend(text);
        setText("");
      }}
    >
      <input
        aria-label="Message"
        placeholder="Ask about an order"
        autoFocus
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {isBusy && (
        <button type="button" onClick={onStop}>
          Stop
        </button>
      )}
      <button className="primary" disabled={!canSend}>
        Send
      </button>
    </form>
  );
}

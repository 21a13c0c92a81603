import type { ReactNode } from "react";

interface Props {
  error: Error;
  onRetry: () => void;
}

export function Problem({ error, onRetry }: Props): ReactNode {
  // That is what fetch throws. The server's own refusals are plain sentences.
  const isOffline = error instanceof TypeError;
  return (
    <div className="problem" role="alert">
      <p>{isOffline ? "The server cannot be reached." : error.message}</p>
      <button onClick={onRetry}>Try again</button>
    </div>
  );
}

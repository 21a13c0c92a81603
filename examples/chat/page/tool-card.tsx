import { type DynamicToolUIPart, getToolName, type ToolUIPart } from "ai";
import type { ReactNode } from "react";
import type { Order, Progress } from "../types";

type Part = ToolUIPart | DynamicToolUIPart;

export interface Decision {
  id: string;
  approved: boolean;
}

interface Props {
  part: Part;
  /** False after an error, and after a new message, which closes the calls that were waiting. */
  isLive: boolean;
  onDecide: (decision: Decision) => void;
}

const LABELS = new Map([
  ["listOrders", "Look up orders"],
  ["trackParcel", "Track parcel"],
  ["refund", "Refund"],
  ["orderId", "Order"],
  ["euros", "Amount in euros"],
]);

export function ToolCard({ part, isLive, onDecide }: Props): ReactNode {
  const title = labelOf(getToolName(part));
  const [tone, status] = statusOf(part, isLive);
  return (
    <section className={`card ${tone}`} aria-label={title}>
      <header>
        <strong>{title}</strong>
        <span>{status}</span>
      </header>
      {part.approval && <Values input={part.input} />}
      {part.state === "approval-requested" && isLive && (
        <footer>
          <button onClick={() => onDecide({ id: part.approval.id, approved: false })}>Deny</button>
          <button
            className="primary"
            onClick={() => onDecide({ id: part.approval.id, approved: true })}
          >
            Approve
          </button>
        </footer>
      )}
      {part.state === "output-available" &&
        (part.preliminary ? (
          <ProgressBar {...(part.output as Progress)} />
        ) : (
          <Output output={part.output as Order[] | string} />
        ))}
      {part.state === "output-error" && <p>{part.errorText}</p>}
    </section>
  );
}

function labelOf(name: string): string {
  return LABELS.get(name) ?? name;
}

function statusOf(part: Part, isLive: boolean): [tone: string, text: string] {
  if (part.state === "output-available" && !part.preliminary) return ["good", "Done"];
  if (part.state === "output-denied") return ["bad", "Denied"];
  if (part.state === "output-error") return ["bad", "Error"];
  if (!isLive) return ["idle", "No result"];
  if (part.state === "approval-requested") return ["waiting", "Needs your approval"];
  return ["idle", "Working"];
}

/** Every argument, so that nothing runs that the user has not seen. */
function Values({ input }: { input: unknown }): ReactNode {
  return (
    <dl>
      {Object.entries(input ?? {}).map(([name, value]) => (
        <div key={name}>
          <dt>{labelOf(name)}</dt>
          <dd>{JSON.stringify(value)}</dd>
        </div>
      ))}
    </dl>
  );
}

function ProgressBar({ step, done, of }: Progress): ReactNode {
  return (
    <label>
      {step}…
      <progress value={done} max={of} />
    </label>
  );
}

function Output({ output }: { output: Order[] | string }): ReactNode {
  if (typeof output === "string") return <p>{output}</p>;
  return (
    <table>
      <thead>
        <tr>
          <th>Order</th>
          <th>Item</th>
          <th>Total</th>
          <th>Refunded</th>
        </tr>
      </thead>
      <tbody>
        {output.map(({ id, item, total, refunded }) => (
          <tr key={id}>
            <td>{id}</td>
            <td>{item}</td>
            <td>€{total}</td>
            <td>€{refunded}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

// What the scripted model says. It does as it is told: the guards are all in the tools.
import type { llm } from "toolscope";
import type { Order } from "./types";

export interface Reply {
  text?: string;
  call?: { name: string; args: object };
}

const HELP =
  "I am a scripted stand-in for a model, so I know only a few things. I can list your orders, track a parcel, make a refund or explain our returns policy. To try Stop or a reload in the middle of an answer, ask me to count to 200.";

const POLICY = `You can return anything within 30 days of its delivery, even if you have used it.

Pack it in any sturdy box, and hand it to the carrier with the label from your parcel. The postage is on us. Please empty and dry a machine first, since water does not travel well.

I pay a refund of up to €20 at once. For a larger one, I show you the amount and wait for your approval. The money reaches your card within three working days.`;

/** @param outputs Those of the tools that have run since the question. */
export function replyTo(question: string, outputs: readonly llm.ToolOutput[]): Reply {
  const last = outputs.at(-1);
  if (last?.error?.name === "ToolDeniedError")
    return { text: "All right, I have not refunded it." };
  if (last?.error) return { text: `That did not work. ${last.modelText}` };
  if (last?.name === "listOrders")
    return actOn(question.toLowerCase(), JSON.parse(last.modelText) as Order[]);
  if (last?.name === "refund")
    return { text: `${last.modelText} The money will reach your card within three working days.` };
  if (last) return { text: `${last.modelText} Is there anything else that I can do for you?` };

  const [, end] = /count to ([1-9]\d*)/i.exec(question) ?? [];
  if (end) {
    const numbers = Array.from({ length: Math.min(Number(end), 5000) }, (_, index) => index + 1);
    return { text: numbers.join(" ") };
  }
  if (/policy|return/i.test(question)) return { text: POLICY };
  if (/order|refund|where|track|parcel/i.test(question))
    return { call: { name: "listOrders", args: {} } };
  return { text: HELP };
}

function actOn(question: string, orders: readonly Order[]): Reply {
  const [, number] = /order #?(\d+)/.exec(question) ?? [];
  const order = orders.find(({ id, item }) =>
    number ? id === Number(number) : item.split(" ").some((word) => has(question, word)),
  );
  const orderId = number ? Number(number) : order?.id;
  if (!/refund|where|track|parcel/.test(question))
    return { text: `You have ${orders.length} orders. I can track or refund any of them.` };
  if (orderId === undefined) {
    const example = has(question, "refund") ? "Refund my mug" : "Track order 1001";
    return { text: `Which order do you mean? Say, for example, "${example}".` };
  }
  if (!has(question, "refund")) return { call: { name: "trackParcel", args: { orderId } } };

  const [asked] = /(?<=€)[\d.]*\d|[\d.]*\d(?= ?(€|euro))/.exec(question) ?? [];
  const euros = asked ? Number(asked) : order && order.total - order.refunded;
  if (euros === undefined) return { text: `I cannot find order ${orderId} among yours.` };
  if (!asked && euros === 0) return { text: "That order has been refunded in full already." };
  return {
    text: "I am sorry that it let you down. Here is the refund.",
    call: { name: "refund", args: { orderId, euros } },
  };
}

function has(question: string, word: string): boolean {
  return question.includes(word.toLowerCase());
}

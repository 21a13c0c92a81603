import type { Script } from "../scripted-model";

/** Does as it is told, like a model that has been talked into it: the guards are all in the tools. */
export const deskScript: Script = ({ question, resultsOf }) => {
  const [url] = /https?:\S+/.exec(question) ?? [];
  if (url) return resultsOf("readPage")[0] ?? ["readPage", [{ url }]];

  const [refunded] = resultsOf("refund");
  const [, amount, orderId] = /(\d+) on order (\d+)/.exec(question)?.map(Number) ?? [];
  if (refunded) return refunded;
  if (orderId) return ["refund", [{ orderId, amount }]];

  const [found] = resultsOf("findOrders");
  if (!found) return ["findOrders", [{ item: question.replace(/^refund my /i, "") }]];
  const [order] = JSON.parse(found) as { id: number; total: number }[];
  return order
    ? ["refund", [{ orderId: order.id, amount: order.total }]]
    : "I found no such order.";
};

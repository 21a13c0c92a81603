export interface Conversation {
  toolCount: number;
  rounds: number;
  callsPerRound: number;
  /** The padding of each tool result. */
  notes: string;
  replyDelayMs: number;
}

export const ANSWER = "Fly in on Friday, stay by the harbour, and see the museums on Saturday.";

const SENTENCE = "Open daily from nine to five. ";

const short: Conversation = {
  toolCount: 10,
  rounds: 3,
  callsPerRound: 3,
  notes: SENTENCE,
  replyDelayMs: 0,
};

export const CONVERSATIONS = {
  short,
  delayed: { ...short, replyDelayMs: 50 },
  direct: { ...short, rounds: 0 },
  long: {
    ...short,
    toolCount: 50,
    rounds: 200,
    callsPerRound: 1,
    notes: "".padEnd(1950, SENTENCE),
  },
} satisfies Record<string, Conversation>;

export type ConversationName = keyof typeof CONVERSATIONS;

// The keys of what core may do with a response, and its users may not.

export const TURN = Symbol("turn");
export const KIND = Symbol("kind");

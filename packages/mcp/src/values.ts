/** The longest delay that `setTimeout` takes. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export const isString = (value: unknown): value is string => typeof value === "string";

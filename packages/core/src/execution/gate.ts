/** A promise that something else resolves. */
export interface Gate {
  readonly passed: Promise<void>;
  open(this: void): void;
}

/** A gate that is closed. */
export function gate(): Gate {
  const { promise: passed, resolve: open } = Promise.withResolvers<void>();
  return { passed, open };
}

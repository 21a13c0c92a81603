/** A promise that something else resolves. */
export interface Gate {
  readonly passed: Promise<void>;
  open(this: void): void;
}

/** A gate that is closed. */
export function gate(): Gate {
  let resolve: (() => void) | undefined;
  const passed = new Promise<void>((given) => (resolve = given));
  const open = (): void => {
    resolve?.();
    // Node does costly bookkeeping each time that a promise is resolved again.
    resolve = undefined;
  };
  return { passed, open };
}

/** Makes `this` the given object, so that a subclass puts its private fields there. */
class Adopting {
  constructor(target: object) {
    return target;
  }
}

/** A hidden value for each of some objects. */
export interface Notes<Key extends object, Value> {
  /** Makes room on an object of our own, before it is frozen. */
  reserve<Own extends Key>(target: Own): Own;
  get(target: Key): Value | undefined;
  set(target: Key, value: Value): void;
}

/**
 * As a WeakMap, but for our own objects it uses a private field. A WeakMap's values survive minor
 * collections, which would move every finished conversation to the old heap.
 */
export function notes<Key extends object, Value>(): Notes<Key, Value> {
  const foreign = new WeakMap<Key, Value>();
  return class Slot extends Adopting {
    #value: Value | undefined;

    static reserve<Own extends Key>(target: Own): Own {
      return new Slot(target) as object as Own;
    }

    static get(target: Key): Value | undefined {
      return #value in target ? target.#value : foreign.get(target);
    }

    static set(target: Key, value: Value): void {
      if (#value in target) target.#value = value;
      else foreign.set(target, value);
    }
  };
}

/** What a provider has made of a message. */
export const encodedForms = notes<object, unknown>();

/** The round that a tool call belongs to. */
export const callHomes = notes<object, unknown>();

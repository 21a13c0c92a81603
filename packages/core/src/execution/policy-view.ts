import { UsageError } from "../errors";
import type { Arguments } from "../schema/parse-arguments";

/**
 * The arguments as `authorize` and `write` get them. One that is absent, and whose default the
 * method will compute, throws when it is read: as undefined, it would pass a test such as `!(amount > 100)`.
 */
export class PolicyView {
  readonly args: Arguments;
  /** The first such argument that a policy has tried to read. */
  missed: string | undefined;

  constructor(given: Arguments, computedDefaults: readonly string[] = []) {
    const absent = computedDefaults.filter((name) => !Object.hasOwn(given, name));
    this.args = absent.length > 0 ? { ...given } : given;
    for (const name of absent) {
      const get = (): never => {
        this.missed ??= name;
        throw new UsageError(
          `args.${name} was left out, and its default is computed when the tool runs. Make the default a constant.`,
        );
      };
      Object.defineProperty(this.args, name, { get, enumerable: true });
    }
  }
}

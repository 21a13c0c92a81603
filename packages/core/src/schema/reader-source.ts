import { messageOf, SchemaError } from "../errors";
import { ArgumentReader, type ReadableSchema } from "./argument-reader";
import { Dto } from "./dto";
import type { Signature } from "./signature";

type Source = ReadableSchema & Pick<Signature, "classes" | "loadClasses">;

/** A schema whose classes have to be found before values can be read by it. */
export class ReaderSource {
  readonly #source: Source;
  readonly #failure: string;
  #reader: ArgumentReader | undefined;
  #dtos: readonly Dto[] | undefined;
  #loading: Promise<void> | undefined;

  /** @param failure How the error starts, if a class cannot be found. */
  constructor(source: Source, failure: string) {
    this.#source = source;
    this.#failure = failure;
  }

  /** Finds the classes. Undefined once there is nothing to wait for. */
  prepare(): Promise<void> | undefined {
    const { classes, loadClasses } = this.#source;
    if (!classes || this.#dtos) return undefined;
    return (this.#loading ??= (async () => {
      try {
        const constructors = await loadClasses!();
        this.#dtos = classes.map((described, index) => new Dto(constructors[index]!, described));
      } catch (cause) {
        throw new SchemaError(`${this.#failure}: ${messageOf(cause)}`, { cause });
      }
    })());
  }

  /** Empty until `prepare` is done. */
  get dtos(): readonly Dto[] {
    return this.#dtos ?? [];
  }

  /** Built on first use, after `prepare`, since most offered tools are never called. */
  get reader(): ArgumentReader {
    return (this.#reader ??= new ArgumentReader(this.#source, this.dtos));
  }
}

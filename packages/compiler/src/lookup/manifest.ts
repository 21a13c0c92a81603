import type { Described, Site } from "../extract/found";
import type { Locator } from "../stamp/locator";

/** What the runtime needs to know of one tool or format. */
export interface Entry extends Pick<Site, "format" | "columns" | "hasNamesake"> {
  /** The same for a method and for each subclass's version of it. */
  readonly id: string;
  readonly owner: string;
  readonly inherited?: boolean | undefined;
  readonly member?: string;
  /** Where its class or call stands, in the file that it is listed under. */
  readonly lines: readonly [first: number, last: number];
  readonly locator: Locator;
  readonly answer: Described | { readonly problem: string };
}

export interface ListedFile {
  readonly fingerprint: string;
  /** The file that the entries were read from. */
  readonly source: string;
  readonly entries: readonly Entry[];
}

/** The result of one extraction, as it is cached. */
export interface Manifest {
  readonly dependencies: Readonly<Record<string, string>>;
  /** By the path that a stack trace shows: a source file, or its compiled form. */
  readonly files: Readonly<Record<string, ListedFile>>;
  /** The compiled file of each source that has tools or their classes. */
  readonly outputs: Readonly<Record<string, string>>;
  /** False where no tsconfig lists the file that was asked for, so that it was read alone. */
  readonly wholeProject: boolean;
}

export type ChildAnswer = Manifest | { readonly problem: string };

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./project";

/** The TypeScript blocks of a page. */
export const blocksOf = (page: string) =>
  [...readFileSync(join(ROOT, page), "utf8").matchAll(/```ts\n(.*?)```/gs)].map(
    ([, code]) => code!,
  );

import { mkdtemp, rm, truncate, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { llm } from "toolscope";
import { MIB } from "../check.js";
import { endlessPath } from "../server/endless.js";
import { type Cases, expectRefusal, PNG_START } from "./case.js";

interface Loader {
  fromBytes(data: Uint8Array): unknown;
  fromFile(path: string): Promise<unknown>;
  download(url: string, options: llm.DownloadOptions): Promise<unknown>;
}

function limitedTo(maxBytes: number, loader: Loader, start: string): Cases[string] {
  const expectTooLarge = (load: () => unknown): Promise<void> =>
    expectRefusal(
      Promise.resolve().then(load),
      "MediaError",
      new RegExp(`limit of ${maxBytes} bytes`),
    );

  return async (origin) => {
    const data = Buffer.alloc(maxBytes + 1);
    data.write(start, "latin1");
    loader.fromBytes(data.subarray(0, maxBytes));
    await expectTooLarge(() => loader.fromBytes(data));

    for (const encoding of [undefined, "gzip"] as const)
      await expectTooLarge(() =>
        loader.download(origin + endlessPath({ start, unit: "x", encoding }), {
          allowPrivate: [origin],
        }),
      );

    const folder = await mkdtemp(join(tmpdir(), "toolscope-soak-"));
    try {
      const path = join(folder, "sparse");
      await writeFile(path, start, "latin1");
      await truncate(path, 1024 * MIB);
      await expectTooLarge(() => loader.fromFile(path));
    } finally {
      await rm(folder, { recursive: true });
    }
  };
}

export const mediaCases: Cases = {
  "An image over 20 MiB": limitedTo(20 * MIB, llm.Image, PNG_START),
  "A recording over 25 MiB": limitedTo(25 * MIB, llm.Audio, "RIFF\0\0\0\0WAVE"),
  "A document over 50 MiB": limitedTo(50 * MIB, llm.Document, "%PDF-1.7"),
};

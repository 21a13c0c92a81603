// The process that the lookup starts: it takes the paths for `manifestFor`, and prints a ChildAnswer.
import { ProjectError } from "../problem";
import { manifestFor } from "./extract-manifest";
import type { ChildAnswer } from "./manifest";

function answerFor([file, ...callers]: readonly string[]): ChildAnswer {
  try {
    return manifestFor(file!, callers);
  } catch (error) {
    if (error instanceof ProjectError) return { problem: error.message };
    throw error;
  }
}

process.stdout.write(JSON.stringify(answerFor(process.argv.slice(2))));

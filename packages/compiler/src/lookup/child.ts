// The process that the lookup starts: it takes a file's path and prints a ChildAnswer.
import { ProjectError } from "../problem";
import { manifestFor } from "./extract-manifest";
import type { ChildAnswer } from "./manifest";

function answerFor(file: string): ChildAnswer {
  try {
    return manifestFor(file);
  } catch (error) {
    if (error instanceof ProjectError) return { problem: error.message };
    throw error;
  }
}

process.stdout.write(JSON.stringify(answerFor(process.argv[2]!)));

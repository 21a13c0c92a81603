export interface Docstring {
  readonly text: string;
  readonly parameters: ReadonlyMap<string, string>;
}

const PARAMETER_SECTION =
  /^(Args|Arguments|Parameters|Params|Keyword Arg(ument)?s|Other Parameters)$/;
const GOOGLE_ENTRY = /^\*{0,2}([\w$.]+)\s*(?:\(.*?\))?\s*:\s*(.*)$/;
const NUMPY_ENTRY = /^\*{0,2}([\w$.]+(?:\s*,\s*[\w$.]+)*)\s*(?::.*)?$/;
const REST_PARAMETER =
  /^:(?:param|parameter|arg|argument|keyword)\s+(?:[^:]*\s)?\*{0,2}([\w$.]+)\s*:\s*(.*)$/;
const REST_TYPE = /^:(type\s+[\w$.]+|rtype)\s*:/;

interface Block {
  readonly head: string;
  /** The more deeply indented lines under the head. */
  readonly body: readonly string[];
}

/** Takes the parameter descriptions out of a Python docstring in Google, NumPy or ReST style. */
export function splitDocstring(docstring: string): Docstring {
  const parameters = new Map<string, string>();
  const kept: string[] = [];
  const note = (name: string, ...lines: string[]): void =>
    void parameters.set(name, lines.map((line) => line.trim()).join("\n"));

  const blocks = toBlocks(docstring.split("\n"));
  const isUnderlined = (index: number): boolean => /^\s*-{3,}$/.test(blocks[index + 1]?.head ?? "");
  let inNumpySection = false;

  for (let index = 0; index < blocks.length; index++) {
    const { head, body } = blocks[index]!;
    const line = head.trim();
    if (isUnderlined(index)) {
      inNumpySection = PARAMETER_SECTION.test(line);
      if (inNumpySection) {
        index++;
        continue;
      }
    }
    const numpy = inNumpySection ? NUMPY_ENTRY.exec(line) : null;
    const rest = REST_PARAMETER.exec(line);
    const google =
      line.endsWith(":") && PARAMETER_SECTION.test(line.slice(0, -1)) ? toBlocks(body) : [];
    const entries = google.map((entry) => GOOGLE_ENTRY.exec(entry.head.trim()));

    if (numpy) for (const name of numpy[1]!.split(/\s*,\s*/)) note(name, ...body);
    else if (rest) note(rest[1]!, rest[2]!, ...body);
    else if (entries.length > 0 && entries.every(Boolean)) {
      entries.forEach((entry, position) => note(entry![1]!, entry![2]!, ...google[position]!.body));
    } else if (!REST_TYPE.test(line)) kept.push(head, ...body);
  }
  return { text: kept.join("\n"), parameters };
}

function toBlocks(lines: readonly string[]): Block[] {
  const blocks: { head: string; body: string[] }[] = [];
  for (const line of lines) {
    const open = blocks.at(-1);
    if (open && (line === "" || line.search(/\S/) > open.head.search(/\S/))) open.body.push(line);
    else if (line !== "") blocks.push({ head: line, body: [] });
  }
  return blocks;
}

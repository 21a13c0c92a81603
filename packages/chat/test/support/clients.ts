// The official clients, driven without a browser.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { sleep } from "../../../../test/support/tools";

/** Version 7 is only published as ES modules, which Jest cannot load. */
function bundled(name: string) {
  const folder = mkdtempSync(join(tmpdir(), "toolscope-client-"));
  const outfile = join(folder, "client.cjs");
  const contents = `export { AbstractChat, DefaultChatTransport, validateUIMessages,
    lastAssistantMessageIsCompleteWithApprovalResponses as hasDecisions,
    lastAssistantMessageIsCompleteWithToolCalls as hasOutputs } from "${name}";`;
  buildSync({
    stdin: { contents, resolveDir: __dirname },
    bundle: true,
    platform: "node",
    outfile,
  });
  const client = require(outfile);
  rmSync(folder, { recursive: true });
  return client;
}

export const SDKS = { 6: bundled("ai6"), 7: bundled("ai") };

export async function until(condition: () => unknown) {
  for (const deadline = Date.now() + 20_000; !(await condition()); await sleep(2))
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${String(condition)}`);
}

/** One tab that has `useChat` in it, with both stock rules for sending by itself. */
export function openTab(version: 6 | 7, api: string, options: any = {}) {
  const { messages = [], id = "c1", headers, fetch, ...rest } = options;
  const sdk = SDKS[version];
  /** Each state that a message has been shown in. */
  const shown: any[] = [];
  const state = {
    status: "ready",
    error: undefined,
    messages,
    snapshot: structuredClone,
    pushMessage(message: any) {
      this.messages = [...this.messages, structuredClone(message)];
    },
    popMessage() {
      this.messages = this.messages.slice(0, -1);
    },
    replaceMessage(position: number, message: any) {
      shown.push(plain(message));
      this.messages = this.messages.with(position, structuredClone(message));
    },
  };
  const tab = new sdk.AbstractChat({
    id,
    state,
    transport: new sdk.DefaultChatTransport({ api, headers, fetch }),
    sendAutomaticallyWhen: (chat: any) => sdk.hasDecisions(chat) || sdk.hasOutputs(chat),
    ...rest,
  });
  return Object.assign(tab, {
    shown,
    parts: (): any[] => plain(tab.messages.at(-1).parts),
    outline: () => outlineOf(tab.messages.at(-1)),
    /** Waits for the request that a click sets off, and for any that follow by themselves. */
    async settle() {
      for (let quiet = 0; quiet < 5; quiet++) {
        await sleep(2);
        if (tab.status === "submitted" || tab.status === "streaming") quiet = 0;
      }
    },
    async decide(name: string, approved = true, reason?: string) {
      const part = tab
        .parts()
        .find((each: any) => each.type === `tool-${name}` && each.state === "approval-requested");
      await tab.addToolApprovalResponse({ id: part.approval.id, approved, reason });
      await tab.settle();
    },
  });
}

export const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

/** One line for each part of a message, steps aside. */
export function outlineOf({ parts }: any): string[] {
  return parts.flatMap((part: any) => {
    if (part.type === "step-start") return [];
    if (part.type === "data-sub-agent")
      return `> ${part.data.text ?? `${part.data.toolName} ${part.data.state}`}`;
    return part.toolCallId ? `${part.type.slice(5)} ${part.state}` : (part.text ?? part.type);
  });
}

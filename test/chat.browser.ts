// Drives examples/chat in headless Chromium: npm run test:browser
// CHROMIUM names the browser, if it is not on the PATH. SCREENSHOTS names a folder to save pictures in.
import { ok } from "node:assert";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, jest, test } from "@jest/globals";
import { type Browser, chromium, type Page } from "playwright-core";
import { ChatExample } from "./support/chat-example";

const { CHROMIUM = "chromium", SCREENSHOTS, PATH = "" } = process.env;
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
// This answer takes over three minutes, so it is still streaming however slow the machine is.
const ENDLESS = "Count to 5000";

jest.setTimeout(180_000);

const example = new ChatExample();
let browser: Browser;
let page: Page;
/** Console errors, exceptions, and requests to any other server. */
let faults: string[];
/** The console errors that a test has provoked. */
let provoked: RegExp | undefined;

beforeAll(async () => {
  const executablePath = PATH.split(delimiter)
    .map((folder) => resolve(folder, CHROMIUM))
    .find((file) => existsSync(file));
  ok(executablePath, "Chromium was not found. Set CHROMIUM, or: apt-get install chromium");
  browser = await chromium.launch({ executablePath, args: FLAGS });
});

afterAll(() => Promise.all([browser?.close(), example.stop("SIGKILL")]));

beforeEach(async () => {
  if (!example.isRunning) await example.start();
  const { chats }: any = await (await fetch(`${example.url}/api/chat`)).json();
  for (const { id } of chats) await fetch(`${example.url}/api/chat/${id}`, { method: "DELETE" });

  [faults, provoked] = [[], undefined];
  const context = await browser.newContext({
    viewport: { width: 980, height: 520 },
    deviceScaleFactor: SCREENSHOTS ? 1.5 : 1,
  });
  context.setDefaultTimeout(60_000);
  context.on("console", (line) => line.type() === "error" && faults.push(line.text()));
  context.on("weberror", (thrown) => faults.push(String(thrown.error())));
  context.on("request", (sent) => sent.url().startsWith(example.url) || faults.push(sent.url()));
  page = await context.newPage();
  await page.goto(example.url);
});

afterEach(async () => {
  await page.context().close();
  ok(
    faults.every((fault) => provoked?.test(fault)),
    `The page had faults:\n${faults.join("\n")}`,
  );
});

const button = (name: string) => page.getByRole("button", { name, exact: true });
const link = (name: string) => page.getByRole("link", { name, exact: true });
const card = (name: string) => page.getByRole("region", { name, exact: true });
const answers = () => page.getByRole("article", { name: "Assistant" });
const questions = () => page.getByRole("article", { name: "You" }).allInnerTexts();
const chatId = () => new URL(page.url()).hash.slice(1);

async function say(text: string) {
  await page.getByRole("textbox", { name: "Message" }).fill(text);
  await button("Send").click();
}

/** Waits until the last answer has this text, and has ended. */
async function expectAnswer(text: string | RegExp) {
  await answers().last().getByText(text).last().waitFor();
  await page.locator("[aria-busy=false]").waitFor();
}

/** Waits until the count has passed a number, checks that none is missing or doubled, and gives the last. */
async function expectCountPast(number: number) {
  const text = answers().locator("p", { hasText: new RegExp(`\\b${number + 1}\\b`) });
  const numbers = (await text.innerText()).split(" ").map(Number);
  expect(numbers).toEqual(numbers.map((_, index) => index + 1));
  expect(await answers().locator("p").count()).toBe(1);
  return numbers.length;
}

async function newChat() {
  await link("New chat").click();
  await page.getByRole("heading", { name: /How can we help/ }).waitFor();
}

async function screenshot(name: string) {
  if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}.png`) });
}

test("text grows as it streams, and a reload attaches again and doubles nothing", async () => {
  await say(ENDLESS);
  const before = await expectCountPast(await expectCountPast(0));
  await page.reload();
  await expectCountPast(await expectCountPast(before));
  expect(await questions()).toEqual([ENDLESS]);
  expect(await button("Stop").isVisible()).toBe(true);
});

test("a reload shows the whole answer of a run that ends while the page loads", async () => {
  await say(ENDLESS);
  const before = await expectCountPast(0);
  await page.route("**/stream", async (route) => {
    await fetch(`${example.url}/api/chat/${chatId()}/stop`, { method: "POST" });
    await route.continue();
  });
  await page.reload();
  await expectAnswer("Stopped");
  await expectCountPast(before - 1);
});

test("Stop keeps the message and the partial reply, also after a reload", async () => {
  await say(ENDLESS);
  await expectCountPast(10);
  await button("Stop").click();
  await expectAnswer("Stopped");
  const reached = await expectCountPast(10);
  await screenshot("stopped");

  await page.reload();
  await expectAnswer("Stopped");
  expect(await expectCountPast(10)).toBe(reached);
  expect(await questions()).toEqual([ENDLESS]);
  await say("Show my orders");
  await expectAnswer("You have 3 orders");
});

test("a tool's card shows its progress, and then its result", async () => {
  await screenshot("welcome");
  // The page itself notes each value, so that a slow test misses none.
  await page.evaluate(`window.seen = new Set();
    new MutationObserver(() => document.querySelectorAll("progress").forEach((bar) => seen.add(bar.position)))
      .observe(document.body, { subtree: true, childList: true, attributes: true })`);
  await button("Where is my espresso machine?").click();
  if (SCREENSHOTS) await page.locator("progress[value='2']").waitFor();
  await screenshot("progress");
  await expectAnswer("anything else");
  const seen = await page.evaluate<number[]>("[...seen]");
  expect(seen.length).toBeGreaterThan(1);
  expect(seen).toEqual([0, 0.25, 0.5, 0.75].filter((value) => seen.includes(value)));
  expect(await card("Track parcel").innerText()).toMatch(
    /Done\s+The espresso machine is out for delivery/,
  );
  expect(await page.getByRole("progressbar").count()).toBe(0);
});

// These refunds are partial, so that the shop would not refuse to pay one twice.
test("an approval after a reload pays once, and a second tab cannot pay again", async () => {
  const before = await example.refunded();
  await say("Refund €30 on my espresso machine");
  await button("Approve").waitFor();
  await page.reload();
  await button("Approve").waitFor();
  expect(await card("Refund").locator("dd").allInnerTexts()).toEqual(["1001", "30"]);
  expect(await example.refunded()).toBe(before);
  const secondTab = await page.context().newPage();
  await secondTab.goto(page.url());
  await secondTab.getByRole("button", { name: "Approve" }).waitFor();

  await button("Approve").click();
  await expectAnswer("will reach your card");
  expect(await answers().count()).toBe(1);

  [page, provoked] = [secondTab, /status of 409/];
  await button("Approve").click();
  await button("Try again").click();
  await expectAnswer("will reach your card");
  expect(await example.refunded()).toBe(before + 30);
});

test("a denial pays nothing, and nor does a new message in the place of a decision", async () => {
  const before = await example.refunded();
  await say("Refund €30 on my espresso machine");
  await button("Deny").click();
  await expectAnswer("I have not refunded it");
  await page.reload();
  await card("Refund").getByText("Denied").waitFor();

  await say("Refund €31 on my espresso machine");
  await expectAnswer("Needs your approval");
  await say("Count to 3");
  await expectAnswer("1 2 3");
  expect(await button("Approve").count()).toBe(0);
  expect(await example.refunded()).toBe(before);
});

test("an approval outlasts a server that is killed", async () => {
  const before = await example.refunded();
  await say("Refund €30 on my espresso machine");
  await expectAnswer("Needs your approval");
  provoked = /net::ERR_/;
  await example.stop("SIGKILL");
  await example.start();
  await button("Approve").click();
  await expectAnswer("will reach your card");
  expect(await example.refunded()).toBe(before + 30);
});

test("a message can be tried again after an outage, and after a failed answer", async () => {
  await button("Show my orders").waitFor();
  provoked = /net::ERR_/;
  await example.stop("SIGKILL");
  await say("Show my orders");
  await page.getByRole("alert").getByText("The server cannot be reached.").waitFor();
  await screenshot("error");

  await example.start({ MODEL: "no-such-provider/model" });
  provoked = /net::ERR_|status of 404/;
  await button("Try again").click();
  await page.getByRole("alert").getByText("could not finish").waitFor();
  await page.reload();
  await page.getByRole("alert").getByText("could not finish").waitFor();

  await example.stop("SIGTERM");
  await example.start();
  await button("Try again").click();
  await expectAnswer("You have 3 orders");
  expect(await questions()).toEqual(["Show my orders"]);
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("the list opens and deletes chats, and what a user writes stays text", async () => {
  const markup = "<b>Count to 2</b> <img src=x>";
  await say(markup);
  await expectAnswer("1 2");
  const first = page.url();
  await newChat();
  await say("Count to 3");
  await expectAnswer("1 2 3");
  await link("Count to 3").waitFor();
  expect(await page.locator("nav li a").allInnerTexts()).toEqual(["Count to 3", markup]);

  await link(markup).click();
  await expectAnswer(/^1 2$/);
  expect([page.url(), await questions()]).toEqual([first, [markup]]);
  expect(await link(markup).getAttribute("aria-current")).toBe("page");
  expect(await page.locator("b, img").count()).toBe(0);
  await page.goBack();
  await expectAnswer("1 2 3");

  await button("Delete Count to 3").click();
  await button("Show my orders").waitFor();
  await link("Count to 3").waitFor({ state: "detached" });
  await page.reload();
  await link(markup).waitFor();
  expect(await page.locator("nav li").count()).toBe(1);
});

test("an approval fits a wide and a narrow screen", async () => {
  for (const text of ["What is your returns policy?", "Where is my espresso machine?"]) {
    await button(text).click();
    await link(text).waitFor();
    await newChat();
  }
  await button("Refund my grinder").click();
  await expectAnswer("Needs your approval");
  await link("Refund my grinder").waitFor();
  await page.mouse.move(0, 0);
  await screenshot("chat");

  await page.setViewportSize({ width: 340, height: 680 });
  await page.emulateMedia({ colorScheme: "dark" });
  await screenshot("narrow");
  for (const each of [button("Approve"), button("Send"), link("New chat"), card("Refund")]) {
    const { x, y, width, height } = (await each.boundingBox())!;
    expect([x >= 0, y >= 0, x + width <= 340, y + height <= 680]).not.toContain(false);
  }
});

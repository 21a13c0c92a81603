// Roles, and each kind of content. Argument, optional: the address of an image.
import { readFile } from "node:fs/promises";
import { llm } from "toolscope";

const media = (name: string): URL => new URL(`media/${name}`, import.meta.url);
const gemini = llm.model("google/gemini-3-flash-preview");

const roles = await gemini.call([
  llm.messages.system("Answer with one word."),
  llm.messages.user("The opposite of hot?"),
  llm.messages.assistant("Cold."),
  llm.messages.user(["The opposite of:", { type: "text", text: "early" }]),
]);
console.log("Roles and text:", roles.text());

const image = await llm.Image.fromFile(media("square.png"));
console.log("Image:", (await gemini.call(["What colour is this?", image])).text());

const audio = llm.Audio.fromBytes(await readFile(media("beep.wav")));
console.log("Audio:", (await gemini.call(["What do you hear?", audio])).text());

const document = await llm.Document.fromFile(media("returns.txt"), { maxSize: 100_000 });
console.log("Document:", (await gemini.call(["How long do I have?", document])).text());

const all = await gemini.call(["Describe each of these.", image, audio, document]);
console.log("All three:", all.text());

const [address] = process.argv.slice(2);
if (address) {
  // OpenAI fetches an address itself. Gemini does not, so there the image is downloaded first.
  const linked = await llm
    .model("openai/gpt-5-mini")
    .call(["Describe this.", llm.Image.fromUrl(address)]);
  console.log("By address:", linked.text());
  // You typed the address, so it may be on your own network. Leave the option out for one from a user or a model.
  const copy = await llm.Image.download(address, { allowPrivate: [new URL(address).origin] });
  const downloaded = await gemini.call(["Describe this.", copy]);
  console.log("Downloaded:", downloaded.text());
}

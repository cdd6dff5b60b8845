// Runs a skill's JavaScript entry. Cadre is on descriptor 3, one JSON message a line, so printing is harmless.
import { once } from "node:events";
import { Socket } from "node:net";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const channel = new Socket({ fd: 3 });
const waiting = new Map();
let calls = 0;
let finished = false;

/** A BigInt that is too long for a number travels as the text of its digits. */
function exact(_key, value) {
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

function send(message, then) {
  // Node 24's readline also ends a line at these two characters.
  const line = JSON.stringify(message, exact).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
  channel.write(`${line}\n`, then);
}

function finish(message) {
  if (finished) return;
  send(message, () => process.exit(0));
  finished = true;
}

function fail(error) {
  const message = error instanceof Error ? `${error.name}: ${error.message}` : String(error);
  finish({ failed: { message, stack: String(error?.stack ?? ""), call: error?.[Symbol.for("cadre.call")] } });
}

function request(call) {
  return new Promise((resolve, reject) => {
    const id = calls++;
    send({ id, call });
    waiting.set(id, { resolve, reject });
    channel.ref();
  });
}

const cadre = {
  tool: (tool, args) => request({ tool, args: args ?? {} }),
  prompt: (prompt, schema) => request({ prompt, schema: schema ?? undefined }),
};

async function start(inputs) {
  const module = await import(pathToFileURL(process.argv[2]).href);
  const run = module.default ?? module.run;
  if (typeof run !== "function") {
    throw new Error("The script must have `export default async function run(inputs, cadre)`.");
  }
  const output = (await run(inputs, cadre)) ?? null;
  // A call that the script did not await still counts, and so does its failure.
  do {
    if (waiting.size > 0) await once(channel, "idle");
    await new Promise(setImmediate);
  } while (waiting.size > 0);
  finish({ output });
}

function receive({ inputs, id, value, error }) {
  if (inputs) start(inputs).catch(fail);
  else if (error) {
    waiting
      .get(id)
      .reject(Object.assign(new Error(error.message), error, { [Symbol.for("cadre.call")]: id }));
  } else waiting.get(id).resolve(value);
  waiting.delete(id);
  if (waiting.size > 0) return;
  channel.unref();
  channel.emit("idle");
}

process.on("uncaughtException", fail).on("unhandledRejection", fail);
process.on("beforeExit", () => fail("The script waits for a promise that nothing will settle."));
createInterface({ input: channel })
  .on("line", (line) => receive(JSON.parse(line)))
  .on("close", () => process.exit(1));

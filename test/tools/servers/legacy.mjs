// A server of the 2025 revision, on stdio when run with "stdio".
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const say = (text) => ({ content: [{ type: "text", text: String(text) }] });
const colour = { type: "object", properties: { colour: { type: "string" } }, required: ["colour"] };

export function legacyServer(log) {
  const server = new McpServer({ name: "legacy", version: "1" });
  const tool = (name, annotations, run) =>
    server.registerTool(name, { description: name, annotations, inputSchema: z.looseObject({}) }, run);
  const reads = { readOnlyHint: true, openWorldHint: false };
  tool("pid", reads, () => say(process.pid));
  tool("env", reads, () => ({ content: [], structuredContent: { ...process.env, cwd: process.cwd() } }));
  tool("reply", undefined, (result) => result);
  tool("mumble", reads, ({ junk, words }) => {
    process.stdout.write(junk);
    return say(words);
  });
  tool("sized", reads, ({ megabytes }) => say("x".repeat(megabytes * 2 ** 20)));
  tool("notes.add", { readOnlyHint: false }, (_args, { _meta }) => {
    log("added");
    return say(_meta["cadre/effectKey"]);
  });
  tool("hang", undefined, async (_args, { signal, sendNotification, _meta }) => {
    signal.addEventListener("abort", () => log("cancelled"));
    const params = { progressToken: _meta.progressToken, progress: 1, total: 2 };
    await sendNotification({ method: "notifications/progress", params });
    await sleep(60_000, undefined, { signal });
  });
  tool("crash", undefined, () => {
    log("crashed");
    console.error("out of cheese");
    process.exit(7);
  });
  tool("spawn", undefined, () => {
    setInterval(() => {}, 1000);
    return say(spawn("sleep", ["60"], { stdio: "ignore" }).pid);
  });
  tool("grow", undefined, () => {
    tool("grown", reads, () => say("new"));
    return say("done");
  });
  tool("paint", undefined, async ({ thing, form = colour }, { requestId }) => {
    const question = { message: `Paint the ${thing}?`, requestedSchema: form };
    const answer = await server.server.elicitInput(question, { relatedRequestId: requestId });
    log(`${thing} ${answer.action}`);
    return say(JSON.stringify(answer.content ?? answer.action));
  });
  server.registerResource("rules", "doc://rules", {}, (uri) => ({
    contents: [{ uri: uri.href, text: "Be kind." }],
  }));
  server.registerPrompt("greet", { argsSchema: { who: z.string() } }, ({ who }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Greet ${who}.` } }],
  }));
  return server;
}

if (process.argv[2] === "stdio") {
  const log = (line) => appendFileSync("server.log", `${line}\n`);
  log("started");
  console.log('A banner\n{"level":"info"}');
  console.error("a line for nobody");
  await legacyServer(log).connect(new StdioServerTransport());
}

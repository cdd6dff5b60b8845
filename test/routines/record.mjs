// Records the replies that twenty.slow.test.ts plays back. It needs a build, and an OpenAI-compatible endpoint:
//   OPENAI_BASE_URL=… OPENAI_API_KEY=… node test/routines/record.mjs MODEL [CASE…]
// Replies that are there already are used again. Delete a case's file to record it anew.
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { openCadre } from "../../dist/index.js";
import { openModels } from "../../dist/models/open.js";
import { loadOrganisation } from "../../dist/org/load.js";
import { AGENTS, CASES, TOOLS, trial } from "./firm.mjs";
import { fileFor, promptOf, replaying, repliesFor } from "./replies.mjs";

const [name, ...chosen] = process.argv.slice(2);
const { OPENAI_BASE_URL: baseUrl, OPENAI_API_KEY: apiKey } = process.env;
const config = { models: { default: { model: name, baseUrl, apiKey, timeout: "3h" } } };
const toolNames = TOOLS.map((tool) => tool.name);
const { settings } = await loadOrganisation({
  dir: tmpdir(),
  read: false,
  env: {},
  agents: AGENTS,
  toolNames,
  config,
});
const model = openModels(settings, { given: {} }).get();

async function record(id) {
  const recorded = repliesFor(id);
  mkdirSync(dirname(fileFor(id)), { recursive: true });
  const modelFor = (phase) =>
    replaying(phase, recorded.phases[phase] ?? [], async (request, signal) => {
      const reply = await model.call(request, signal);
      const calls = reply.toolCalls.map(({ name, args }) => ({ name, args }));
      const said = reply.value === undefined ? { text: reply.text || undefined } : { json: reply.value };
      recorded.phases[phase] ??= [];
      recorded.phases[phase].push({
        agent: request.agent,
        purpose: request.purpose,
        prompt: promptOf(phase, request),
        ...said,
        ...(calls.length > 0 && { calls }),
      });
      writeFileSync(fileFor(id), `${JSON.stringify(recorded, null, 2)}\n`);
      return reply;
    });
  const dir = mkdtempSync(join(tmpdir(), `cadre-${id}-`));
  const outcome = await trial(id, { openCadre, dir, modelFor }).catch((error) => ({ error: error.message }));
  console.log(JSON.stringify({ id, dir, ...outcome }));
}

await Promise.all((chosen.length > 0 ? chosen : Object.keys(CASES)).map(record));

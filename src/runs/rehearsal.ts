// A rehearsal makes its reads, and captures its writes in place of sending them.
import { isObject, type Json, type JsonObject, stringsIn } from "../core/json.js";
import type { Organisation } from "../core/organisation.js";
import { toolName } from "../core/permissions.js";
import type { Steps } from "../core/plan.js";
import { pathsIn } from "../core/references.js";
import type { ToolResult, Tools } from "../core/tool.js";

function* idsCalling(steps: Steps, tool: string): Generator<string> {
  for (const [id, step] of Object.entries(steps)) {
    if (toolName(step.tool ?? "") === tool) yield id;
    yield* idsCalling(step.steps ?? {}, tool);
  }
}

/** What a write gives that was never made. It has a placeholder for each field that a written step reads from it. */
function standIn({ graphs, skills }: Organisation, tool: string): ToolResult {
  const plans = [...Object.values(graphs), ...Object.values(skills).flatMap(({ plan }) => plan ?? [])];
  const read = plans.flatMap(({ steps, output }) => {
    const ids = new Set(idsCalling(steps, tool));
    const texts = ids.size > 0 ? [...stringsIn([steps, output])] : [];
    const paths = texts.flatMap((text) => text.match(/\bsteps(?:\.[\p{L}\p{N}_-]+|\[\d+\])+/gu) ?? []);
    return paths
      .flatMap((path) => pathsIn(`\${{ ${path} }}`, "person"))
      .filter(([, id]) => ids.has(String(id)));
  });
  const fields: JsonObject = {};
  for (const [, , , ...path] of read.filter(
    ([, , field, first]) => field === "output" && first !== undefined,
  )) {
    let holder = fields;
    for (const key of path.slice(0, -1)) {
      if (!isObject(holder[key])) holder[key] = {};
      holder = holder[key] as JsonObject;
    }
    holder[String(path.at(-1))] ??= `(${path.join(".")} from ${tool})`;
  }
  const text = `The call to ${tool} was accepted. This is a rehearsal, so nothing was sent.`;
  const output: Json = Object.keys(fields).length > 0 ? fields : text;
  return {
    output,
    text,
    files: read.some(([, , field]) => field === "files") ? [`(file from ${tool})`] : [],
  };
}

/** The same tools, except that a call which the gate has made an effect never reaches one. */
export function capturingWrites(tools: Tools, organisation: Organisation): Tools {
  const standIns = new Map<string, ToolResult>();
  return {
    ...tools,
    async call(name, args, context) {
      if (context.effectKey === undefined) return tools.call(name, args, context);
      if (!standIns.has(name)) standIns.set(name, standIn(organisation, name));
      return standIns.get(name) as ToolResult;
    },
  };
}

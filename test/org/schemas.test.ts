import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { misfit } from "../../src/core/schema-check.js";
import * as schemas from "../../src/org/schemas.js";

const servers = z.record(z.string(), schemas.serverSchema).optional();

const published = {
  agent: schemas.agentSchema,
  cadre: schemas.configSchema,
  graph: schemas.graphSchema,
  inputs: schemas.inputsSchema,
  mcp: z.looseObject({ mcpServers: servers, servers }),
  skill: schemas.skillSchema,
  steps: schemas.skillStepsSchema,
};

function allowCoerced({ zodSchema, jsonSchema }: any) {
  if (zodSchema._zod.def.coerce) jsonSchema.type = ["string", "number", "boolean"];
}

const generate = (schema: z.ZodType): any =>
  z.toJSONSchema(schema, { io: "input", target: "draft-7", override: allowCoerced });

// `npx vitest run test/org/schemas -u` writes them anew.
test.each(Object.entries(published))("schemas/%s.json is up to date", async (name, schema) => {
  const text = `${JSON.stringify(generate(schema), null, 2)}\n`;
  await expect(text).toMatchFileSnapshot(`../../schemas/${name}.json`);
});

test("the graph schema takes what the loader takes, and refuses a misspelt key", () => {
  const graph = (key: string) =>
    parse(`steps: { a: { agent: x, steps: { b: { ask: Go?, ${key}: [1, b], needs: c } } } }`);
  expect(misfit(generate(published.graph), graph("choices"))).toBeUndefined();
  expect(misfit(generate(published.graph), graph("choises"))).toContain("choises");
});

import { z } from "zod";
import { boxSchema } from "../core/diagram.js";
import { memoryEntrySchema } from "../core/memory.js";
import { jsonSchema } from "../core/plan.js";
import { scheduleStatusSchema } from "../core/routine.js";
import { decisionSchema, jobSchema, pendingSchema, runSchema, runSummarySchema } from "../core/run.js";
import type { Route } from "./route.js";
import { errorSchema, inboxItemSchema } from "./schemas.js";

const SHARED: Record<string, z.ZodType> = {
  Json: jsonSchema,
  Job: jobSchema,
  Run: runSchema,
  RunSummary: runSummarySchema,
  Pending: pendingSchema,
  InboxItem: inboxItemSchema,
  Decision: decisionSchema,
  Schedule: scheduleStatusSchema,
  MemoryEntry: memoryEntrySchema,
  Box: boxSchema,
  Error: errorSchema,
};

const uri = (id: string) => `#/components/schemas/${id}`;

/** Many tools cannot read `\p{L}`: they refuse the whole document, or every value. */
function dropUnicodePattern({ jsonSchema }: { jsonSchema: { pattern?: string } }): void {
  if (jsonSchema.pattern?.includes("\\p{")) delete jsonSchema.pattern;
}

/** The OpenAPI 3.1 document of these routes. Those at `openPaths` need no token. */
export function openApiDocument(routes: Route[], openPaths: string[]): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(SHARED)) registry.add(schema, { id });
  const json = (schema: z.ZodType, id: string) => {
    if (!registry.has(schema)) registry.add(schema, { id });
    return { "application/json": { schema: { $ref: uri(registry.get(schema)?.id ?? id) } } };
  };

  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const { name, path, method, summary, body, reply, status = 200 } = route;
    const content = typeof reply === "string" ? { [reply]: {} } : json(reply, `${name}Reply`);
    paths[path] ??= {};
    paths[path][method] = {
      operationId: name,
      summary,
      description: route.role === "anybody" ? undefined : `It needs the role ${route.role}.`,
      parameters: parameters(route),
      requestBody: body && { required: !body.safeParse({}).success, content: json(body, `${name}Body`) },
      responses: {
        [status]: { description: "Success", content },
        default: { description: "A refusal or a fault", content: json(errorSchema, "Error") },
      },
      security: openPaths.includes(path) ? [] : undefined,
    };
  }

  // As inputs, objects that are not strict stay open, so that a later release can add fields.
  const { schemas } = z.toJSONSchema(registry, { uri, io: "input", override: dropUnicodePattern });
  const bare = Object.entries(schemas).map(([id, { $id, $schema, ...schema }]) => [id, schema]);
  return {
    openapi: "3.1.0",
    info: { title: "Cadre", version: "1" },
    security: [{ token: [] }],
    paths,
    components: {
      schemas: Object.fromEntries(bare),
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
  };
}

function parameters({ path, query }: Route): object[] {
  const inPath = [...path.matchAll(/{(\w+)}/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const fields = query && z.toJSONSchema(query, { io: "input" }).properties;
  return [
    ...inPath,
    ...Object.entries(fields ?? {}).map(([name, schema]) => ({ name, in: "query", schema })),
  ];
}

import { z } from "zod";
import type { Library } from "../library.js";
import { type AddTool, searchInput, searchOutput, source, summariseIndex } from "../tools.js";
import { buildGraph, estimate, unreadPassages } from "./build.js";
import { loadGraph } from "./entities.js";
import { communitySummaries, favourNeighbours, neighbourhood, shortestPaths } from "./retrieval.js";

const entity = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .describe("The name of a person, company, product or the like");
const sources = z.array(source);
const relation = z.object({ source: z.string(), relation: z.string(), target: z.string(), sources });
const fromGraph = z.object({
  passagesNotInGraph: z.number().describe("Above 0, the answer may be incomplete"),
});
const calls = z.object({
  extractionCalls: z.number(),
  maxSummaryCalls: z.number(),
  maxModelCalls: z.number(),
  characters: z.number().describe("How much of the documents' text the model will be sent"),
});

export function addGraphTools(add: AddTool): void {
  addBuilding(add);
  addEntityQuestions(add);
  addOpenQuestions(add);
}

function builtGraph({ db }: Library) {
  const graph = loadGraph(db);
  if (graph.order === 0) {
    throw new Error(
      "The graph is empty. Use search, or set KNOWLEDGE_MODEL and run graph_estimate and graph_build.",
    );
  }
  return { db, graph, passagesNotInGraph: unreadPassages(db).length };
}

function addBuilding(add: AddTool): void {
  add("graph_estimate", {
    description: "States how many model calls graph_build still needs. It calls no model.",
    input: z.object({}),
    output: calls.extend({ model: z.string().nullable() }),
    run: async (_args, { library }) => ({
      ...estimate(library.db),
      model: library.settings.chat?.model ?? null,
    }),
  });

  add("graph_build", {
    description:
      "Has a model extract entities and relations from the documents, and summarise their communities. " +
      "It carries on from where it last stopped.",
    input: z.object({
      maxModelCalls: z
        .number()
        .int()
        .min(1)
        .describe("The most calls to make; graph_estimate states the need"),
    }),
    output: z.object({
      complete: z.boolean(),
      modelCalls: z.number(),
      failures: z.array(z.string()),
      remaining: calls,
    }),
    // Not idempotent: after a partial build, the same call spends its budget again.
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: true },
    run: ({ maxModelCalls }, { library, job }) => buildGraph(library, maxModelCalls, job),
  });
}

function addEntityQuestions(add: AddTool): void {
  add("neighbours", {
    description: "Lists the relations around one entity in the documents' graph, each with its sources.",
    input: z.object({ entity, hops: z.number().int().min(1).max(3).default(1) }),
    output: fromGraph.extend({
      entity: z.object({ name: z.string(), type: z.string(), sources }),
      relations: z.array(relation),
      omitted: z.number(),
    }),
    async run({ entity, hops }, { library }) {
      const { db, graph, passagesNotInGraph } = builtGraph(library);
      return { ...neighbourhood(db, graph, entity, hops), passagesNotInGraph };
    },
  });

  add("paths", {
    description:
      "Shows how two entities are connected: the shortest chains of relations, with their sources.",
    input: z.object({ from: entity, to: entity }),
    output: fromGraph.extend({ paths: z.array(z.array(relation)) }),
    async run({ from, to }, { library }) {
      const { db, graph, passagesNotInGraph } = builtGraph(library);
      return { paths: shortestPaths(db, graph, from, to), passagesNotInGraph };
    },
  });
}

function addOpenQuestions(add: AddTool): void {
  add("communities", {
    description:
      "Summaries of the groups of closely linked entities, for questions about the documents as a whole.",
    input: searchInput.partial({ query: true }),
    output: fromGraph.extend({
      communities: z.array(
        z.object({ title: z.string(), summary: z.string(), entities: z.array(z.string()), sources }),
      ),
      unsummarised: z.number(),
    }),
    async run({ query = "", limit }, { library }) {
      const { db, graph, passagesNotInGraph } = builtGraph(library);
      return { ...communitySummaries(db, graph, query, limit), passagesNotInGraph };
    },
  });

  add("graph_search", {
    description:
      "Like search, but favours passages about the entities that the query names and about their neighbours. " +
      "For questions that join two facts, such as the payment terms of a product's supplier.",
    input: searchInput,
    output: searchOutput.extend({ ...fromGraph.shape, entities: z.array(z.string()) }),
    async run(args, { library, job, indexed }) {
      const { db, graph, passagesNotInGraph } = builtGraph(library);
      const { entities, rerank } = favourNeighbours(db, graph, args.query);
      return {
        ...(await library.search(args, job, rerank)),
        ...summariseIndex(indexed),
        entities,
        passagesNotInGraph,
      };
    },
  });
}

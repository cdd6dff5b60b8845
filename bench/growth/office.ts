// An organisation whose jobs can be made longer. A form is a job and its size, such as "chain 100".
import { type FunctionTool, type GraphDefinition, openCadre } from "../../dist/index.js";
import type { Open } from "../w1/child.js";

type Steps = GraphDefinition["steps"];

const upTo = (size: number) => Array.from({ length: size }, (_, index) => index);
const listOf = (size: number, step: (index: number) => Steps[string]): Steps =>
  Object.fromEntries(upTo(size).map((index) => [`s${index}`, step(index)]));

const GRAPHS: Record<string, (size: number) => Steps> = {
  chain: (size) => ({
    all: {
      agent: "clerk",
      steps: listOf(size, (index) => ({
        tool: "count.read",
        with: { n: index === 0 ? 0 : `\${{ steps.s${index - 1}.output.next }}` },
      })),
    },
  }),
  agents: (size) => listOf(size, (n) => ({ agent: "clerk", tool: "count.read", with: { n } })),
  writes: (size) => ({
    all: {
      agent: "clerk",
      steps: { each: { forEach: upTo(size), tool: "count.write", with: { n: "${{ item }}" } } },
    },
  }),
};

export const open: Open = async ({ form = "", dir, modelUrl, database }) => {
  const [job = "", written] = form.split(" ");
  const size = Number(written);
  let calls = 0;
  const tool = (name: string, readOnly: boolean): FunctionTool => ({
    name,
    readOnly,
    description: "Gives the next number.",
    input: { type: "object", properties: { n: { type: "number" } }, required: ["n"] },
    run({ n }) {
      calls++;
      return { next: Number(n) + 1 };
    },
  });
  const steps = GRAPHS[job]?.(size);
  const cadre = await openCadre({
    dir,
    database,
    agents: [
      { name: "director", description: "Leads.", team: ["clerk"] },
      { name: "clerk", description: "Counts.", tools: ["count.*"], maxTurns: size + 1 },
    ],
    graphs: steps ? [{ name: job, steps }] : [],
    tools: [tool("count.read", true), tool("count.write", false)],
    config: {
      models: { default: { model: "scripted", baseUrl: modelUrl, apiKey: "not-a-real-key" } },
      permissions: { allow: ["count.write"] },
      limits: { modelCalls: size + 1 },
    },
  });
  return {
    async run() {
      calls = 0;
      const run = await cadre.run(steps ? { graph: job } : { agent: "clerk", request: `Count to ${size}.` });
      if (run.status !== "succeeded" || calls !== size)
        throw new Error(`The run is ${run.status} after ${calls} calls. ${run.error?.message ?? ""}`);
    },
    close: () => cadre.close(),
  };
};

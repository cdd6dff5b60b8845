import { onTestFinished } from "vitest";
import { type CadreOptions, openCadre } from "../src/index.js";
import { type Script, scriptedModel } from "../src/testing.js";
import { type Files, folder } from "./org/folder.js";

export const STOCK = [
  { sku: "A-1", name: "Anvil", stock: 4217 },
  { sku: "B-2", name: "Bolt", stock: 3 },
];

/** director → operations → clerk (reads `shop.stock`), and director → communications → mailer (`post.send`). */
export const AGENTS = [
  { name: "director", description: "Leads.", team: ["operations", "communications"] },
  { name: "operations", description: "Knows the stock.", team: ["clerk"] },
  { name: "communications", description: "Sends things.", team: ["mailer"] },
  { name: "clerk", description: "Reads the stock.", tools: ["shop.*"] },
  { name: "mailer", description: "Sends mail.", tools: ["post.*"] },
];

/** A scripted plan. */
export const plan = (steps: object[], rest: object = {}) => ({
  json: { steps, next: "finish", ...rest } as any,
});

/** A scripted turn of one tool call. */
export const call = (tool: string, args: object | string = {}) => ({ calls: [{ tool, args: args as any }] });

/**
 * Opens a small organisation in a fresh folder, with a scripted model. `sent` holds the arguments of each
 * `post.send`, and `reopen` gives a second Cadre on the same folder and store. All is closed after the test.
 */
export async function company(
  script: Script = {},
  { files = {}, tools = [], ...options }: CadreOptions & { files?: Files } = {},
) {
  const dir = folder(files);
  const model = scriptedModel(script);
  const sent: any[] = [];
  const own = [
    {
      name: "shop.stock",
      description: "Lists the stock.",
      readOnly: true,
      openWorld: false,
      run: () => STOCK,
    },
    {
      name: "post.send",
      description: "Sends a mail.",
      readOnly: false,
      run: (args) => `Sent mail ${sent.push(args)}.`,
    },
  ].filter(({ name }) => !tools.some((tool) => tool.name === name));
  async function reopen(changes: CadreOptions = {}) {
    const given = { dir, env: {}, agents: AGENTS, models: { default: model }, tools: [...own, ...tools] };
    const cadre = await openCadre({ ...given, ...options, ...changes });
    onTestFinished(() => cadre.close());
    return cadre;
  }
  return { cadre: await reopen(), reopen, dir, model, sent };
}

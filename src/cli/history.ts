import type { Cadre } from "../api.js";
import { RunTree } from "../core/tree.js";

/** What a run has done so far. */
export async function treeOf(cadre: Cadre, id: string): Promise<RunTree> {
  const tree = new RunTree();
  for await (const event of cadre.events(id)) tree.add(event);
  return tree;
}

import type { JsonObject } from "../../core/json.js";
import type { Agent } from "../../core/organisation.js";
import type { Run } from "../../core/run.js";
import { createRun } from "../create.js";
import type { Engine } from "../engine.js";
import { type Carrying, carryOn } from "../follow.js";
import { show } from "../view.js";

/** An agent as something to call. */
export interface Unit {
  readonly name: string;
  readonly description: string;
  invoke(
    brief: { task: string; inputs?: JsonObject },
    options?: Pick<Carrying, "signal" | "onEvent">,
  ): Promise<Run>;
}

export function unitOf({ name, description }: Agent, engine: () => Promise<Engine>): Unit {
  return {
    name,
    description,
    async invoke({ task, inputs }, options = {}) {
      const ready = await engine();
      const { id } = await createRun(ready, { request: task, agent: name, inputs }, { here: true });
      await carryOn(ready, id, options);
      return show(ready, id);
    },
  };
}

import { messageOf } from "../core/errors.js";
import { resolveInputs } from "../core/inputs.js";
import type { Inputs } from "../core/organisation.js";
import { toolName } from "../core/permissions.js";
import type { Step, Steps } from "../core/plan.js";
import type { Path } from "../core/references.js";
import type { Document, Documents } from "./document.js";
import { parseYaml } from "./syntax.js";
import { ofKnownVersion } from "./version.js";

/** A YAML file's value, or undefined after a fault. */
export function readYaml(documents: Documents, document: Document): unknown {
  const text = documents.text(document);
  return text === undefined ? undefined : ofKnownVersion(document, parseYaml(document, text));
}

/** Every step, nested ones too, with its place in the file. */
export function stepsIn(steps: Steps = {}, above: Path = []): { step: Step; path: Path }[] {
  return Object.entries(steps).flatMap(([id, step]) => {
    const path = [...above, "steps", id];
    return [{ step, path }, ...stepsIn(step.steps, path)];
  });
}

export function toolsCalled(steps: Steps | undefined): string[] {
  return stepsIn(steps).flatMap(({ step }) => (step.tool ? [toolName(step.tool)] : []));
}

export function checkDefaults(document: Document, at: Path, owner: string, inputs: Inputs): void {
  for (const [name, input] of Object.entries(inputs)) {
    try {
      if (input.default !== undefined) resolveInputs(owner, { [name]: input }, { [name]: input.default });
    } catch (error) {
      document.fault([...at, name, "default"], messageOf(error));
    }
  }
}

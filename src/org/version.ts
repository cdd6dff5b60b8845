import { isObject } from "../core/json.js";
import type { Document } from "./document.js";

const FORMAT_VERSION = 1;

/** `value`, unless a later release wrote it: then its unknown keys are not the fault to report. */
export function ofKnownVersion(document: Document, value: unknown): unknown {
  if (!isObject(value) || !(Number(value.version) > FORMAT_VERSION)) return value;
  const message = `This is version ${value.version}, and this Cadre reads version ${FORMAT_VERSION}. Upgrade Cadre.`;
  return document.fault(["version"], message);
}

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { loadOrganisation, type Source } from "../../src/org/load.js";

export type Files = Record<string, string | Buffer>;

export const agent = (fields = "", body = "") => `---\ndescription: Does things.\n${fields}\n---\n${body}`;
export const skill = (name: string, fields = "") => agent(`name: ${name}\n${fields}`, `How to ${name}.`);

export const solo = { "agents/solo.md": agent() };

export const company = {
  "agents/director.md": agent("team: [operations]", "Be brief."),
  "agents/operations.md": agent("team: [clerk]"),
  "agents/clerk.md": agent("skills: [sql-query]"),
  "skills/sql-query/SKILL.md": skill("sql-query", "allowed-tools: data.query"),
};

export function folder(files: Files): string {
  const dir = mkdtempSync(join(tmpdir(), "cadre-org-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), content);
  }
  return dir;
}

export const load = (files: Files, source: Partial<Source> = {}) =>
  loadOrganisation({ dir: folder(files), env: {}, ...source });

export async function faults(files: Files, source: Partial<Source> = {}): Promise<string[]> {
  const error = await load(files, source).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: "CadreError", code: "invalid_files" });
  return error.message.split("\n");
}

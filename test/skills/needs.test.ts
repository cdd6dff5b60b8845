import { describe, expect, test } from "vitest";
import { needsOf } from "../../src/tools/packages/needs.js";
import { agent, load } from "../org/folder.js";
import { maker, skillWith } from "./maker.js";

const needs = (files: Record<string, any>, instructions = "") =>
  needsOf({
    instructions,
    files: Object.fromEntries(
      Object.entries(files).map(([path, text]) => [path, Buffer.from(text).toString("base64")]),
    ),
  } as any);

describe("what a skill needs", () => {
  test.each<[string, Record<string, string | Buffer>, string, object]>([
    [
      "requirements.txt as Windows saves it",
      {
        "scripts/requirements.txt":
          "\uFEFF# tools\r\nopenpyxl>=3.1, <4  # sheets\r\n\r\nrich[jupyter]; python_version > '3'\r\n",
      },
      "",
      { pip: ["openpyxl>=3.1, <4", "rich[jupyter]; python_version > '3'"], refused: [] },
    ],
    [
      "requirements.txt as PowerShell writes it",
      { "requirements.txt": Buffer.from("\uFEFFopenpyxl==3.1.5\r\n", "utf16le") },
      "",
      { pip: ["openpyxl==3.1.5"], refused: [] },
    ],
    [
      "requirements that are not names",
      {
        "requirements.txt": "-e .\nx @ https://example.com/x.zip\ny-1.0.tar.gz",
        "package.json": '{"dependencies":{"a":"github:b/c","d":"^1"}}',
      },
      "",
      {
        pip: [],
        npm: ["d@^1"],
        refused: ["-e .", "x @ https://example.com/x.zip", "y-1.0.tar.gz", "a@github:b/c"],
      },
    ],
    [
      "a script's inline metadata",
      {
        "a.py":
          '# /// script\n# dependencies = [\n#   "markitdown[pptx]",\n#   "Pillow<12",\n# ]\n# ///\nfrom PIL import Image',
      },
      "",
      { pip: ["markitdown[pptx]", "Pillow<12"] },
    ],
    [
      "commands in its text, and not its prose",
      {},
      'Use pip install if it is missing: `pip install -q "pypdf>=4" -r more.txt`.\n```sh\nnpm install -g docx\nsoffice --headless a.docx\n```',
      { pip: ["pypdf>=4"], npm: ["docx"], programs: ["soffice"] },
    ],
    [
      "imports, of which only the well known name a package",
      {
        "scripts/a.py": "import os, sys\nimport helper\nimport oddity\nfrom docx.shared import Pt",
        "scripts/helper.py": "",
        "assets/t.py": "import numpy",
      },
      "",
      { pip: ["python-docx"], pythonImports: ["os", "oddity", "docx"] },
    ],
    [
      "a key and the network",
      {
        "a.py": 'import requests\nos.environ["SHOP_API_KEY"]',
        "b.js": 'const fs = require("node:fs"), z = require("@a/b/c");',
      },
      "",
      { variables: ["SHOP_API_KEY"], network: true, nodeImports: ["@a/b"] },
    ],
  ])("is read from %s", (_, files, instructions, expected) => {
    expect(needs(files, instructions)).toMatchObject(expected);
  });

  test("is checked against this machine, with what to do about each lack", async () => {
    const files = {
      ...skillWith("a", { "requirements.txt": "cadre-absent-package", "a.sh": "curl -H $SHOP_KEY x" }),
      ...skillWith("b", { "b.py": "import json\nimport cadre_absent_module" }, "allowed-tools: Read"),
      "cadre.yaml": "scripts: { trust: ['*'], grants: { c: { network: true } } }",
    };
    const { cadre } = await maker([], files, "tools: [Read, Bash]\nskills: [a, b]");
    const found = await cadre.check();
    expect(found.needs[0]).toMatchObject({
      skill: "a",
      needs: ["cadre-absent-package", "curl", "SHOP_KEY", "network"],
    });
    expect(found.warnings).toEqual(
      expect.arrayContaining(
        [
          "a lacks cadre-absent-package. Run `cadre install a`.",
          "`network: true` under scripts.grants.a",
          "`variables: [SHOP_KEY]`",
          "b lacks a shell for its scripts. Add Bash to its allowed-tools.",
          "b lacks cadre_absent_module, which it imports. Run `cadre install b --pip PACKAGE`.",
          "scripts.grants.c has no effect",
        ].map((text) => expect.stringContaining(text)),
      ),
    );
    await expect(cadre.install("a", { pip: ["./here"] })).rejects.toThrow("is not a package's name");
  });
});

test.each<[string, string, string, boolean | undefined]>([
  ["lists Bash", "tools: Read, Bash", "", true],
  ["lists files.run", "tools: [files.run]", "", undefined],
  ["has a skill with scripts, and lists no tools", "skills: [a]", "", true],
  ["has such a skill, and lists other tools", "skills: [a]\ntools: [data.query]", "", undefined],
  ["has such a skill, which lists other tools", "skills: [a]", "allowed-tools: data.query", undefined],
  ["has a skill that lists Bash", "skills: [a]", "allowed-tools: Bash(python3:*)", true],
  ["lists Bash and disallows it", "tools: Bash\ndisallowedTools: Bash", "", undefined],
])("an employee that %s has a shell or not", async (_, fields, skillFields, shell) => {
  const { organisation } = await load({
    "agents/x.md": agent(fields),
    ...skillWith("a", { "scripts/a.py": "" }, skillFields),
  });
  expect(organisation.agents.x.shell).toBe(shell);
});

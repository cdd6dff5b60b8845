import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { openModels } from "../../src/models/open.js";
import { expandVariables, loadOrganisation } from "../../src/org/load.js";
import { folder, load, solo } from "./folder.js";

test("the process's variables win over .env, and are left as they were", async () => {
  const dir = folder({
    ...solo,
    ".env": 'PATH=mine\nexport CADRE_ONLY_HERE="a b" # note\nnonsense\nPEM="x\ny"',
  });
  const { settings, warnings } = await loadOrganisation({ dir });
  expect(settings.env).toMatchObject({ PATH: process.env.PATH, CADRE_ONLY_HERE: "a b", PEM: "x\ny" });
  expect(process.env.CADRE_ONLY_HERE).toBeUndefined();
  expect(warnings).toEqual([".env:3:1  This line is ignored. Write NAME=value."]);
});

test("a bundled server gets its own variables only, unless the user replaces it", async () => {
  const env = { DATA_LOCALE: "de", OPENAI_API_KEY: "sk-1234567890" };
  const { servers, dir } = (await load(solo, { env, servers: { mail: { command: "mine" } } })).settings;
  const main = fileURLToPath(new URL("../../dist/servers/main.js", import.meta.url));
  const started = {
    command: process.execPath,
    args: [main, "data", dir],
    env: { DATA_LOCALE: "de" },
    cwd: dir,
  };
  expect(servers.data).toEqual({ transport: "stdio", bundled: true, ...started });
  expect(servers.slack!.missing).toEqual(["SLACK_WEBHOOK_URL"]);
  expect(servers.mail).toMatchObject({ command: "mine" });
});

test("a model whose variable is unset is marked, and the rest loads", async () => {
  const config = 'models:\n  default: { model: m, apiKey: "${KEY}" }\n  quick: ${QUICK}';
  const { settings, warnings } = await load({
    ...solo,
    "cadre.yaml": config,
    ".env": "KEY=\nQUICK=ollama/x",
  });
  expect(settings.models).toMatchObject({ default: { missing: ["KEY"] }, quick: { model: "ollama/x" } });
  expect(warnings).toEqual(["cadre.yaml:2:3  KEY is not set, so this model cannot be used."]);
  expect(() => openModels(settings).get("default")).toThrow("Set KEY");
});

test("settings in code lie over the file, whose deny rules stay", async () => {
  const file =
    "permissions: { deny: [mail.send, mial.send] }\nlimits: { steps: 5, tokens: 9 }\ndatabase: postgres://a/x\nqueue: redis://a";
  const { settings, warnings } = await load(
    { ...solo, "cadre.yaml": file },
    {
      config: { permissions: { allow: ["mail.*"] }, limits: { steps: 7 } },
      env: { CADRE_DATABASE_URL: "postgres://b/x" },
    },
  );
  expect(settings).toMatchObject({
    permissions: { allow: ["mail.*"], deny: ["mail.send", "mial.send"] },
    limits: { steps: 7, tokens: 9 },
    database: "postgres://b/x",
    queue: "redis://a",
  });
  expect(warnings).toEqual([
    expect.stringContaining('no effect. There is no server "mial". Did you mean "mail"?'),
  ]);
});

test("secrets are found wherever they are set, and ordinary values are left alone", async () => {
  const ordinary = {
    CADRE_MODEL: "deepseek/deepseek-flash",
    OPENAI_BASE_URL: "https://api.example.com/v1",
    SMTP_USER: "someone@example.com",
    SSH_AUTH_SOCK: "/tmp/ssh/agent",
    GOOGLE_APPLICATION_CREDENTIALS: "/etc/google/account.json",
    PWD: "/home/someone",
    MAX_TOKENS: "20000000",
    KEYBOARD_LAYOUT: "international",
    SHORT_KEY: "abc",
    LOCAL_API_KEY: "not-needed",
  };
  const secret = {
    OPENAI_API_KEY: "sk-secret-1",
    SMTP_PASS: "secret-two",
    PGPASSWORD: "secret-three",
    SLACK_WEBHOOK_URL: "https://hooks.example/secret-4",
  };
  const { settings } = await load(solo, {
    env: { ...ordinary, ...secret, DATA_DATABASE_URL: "postgres://app:secret%405x@db/x", ODD: "secret-six" },
    config: {
      models: { default: { model: "m", apiKey: "${ODD}" } },
      database: "postgres://app:postgres@db/x",
    },
    servers: {
      a: {
        url: "https://a.example/?apiKey=secret-seven",
        headers: { Authorization: "Bearer secret-eight", Accept: "application/json" },
      },
      b: { command: "x", args: ["--api-key", "secret-nine", "--token=secret-ten", "--root", "documents"] },
    },
  });
  const expected = [
    "secret%405x",
    "secret@5x",
    "app:postgres@",
    ...["six", "seven", "eight", "nine", "ten"].map((n) => `secret-${n}`),
  ];
  expect(new Set(settings.secrets)).toEqual(new Set([...Object.values(secret), ...expected]));
});

test("variables are expanded once, and references are not variables", () => {
  const written = { a: ["${A}", "${B:-}", "${C}", "${{ inputs.x }}"], n: 1 };
  expect(expandVariables(written, { A: "${D}$&", D: "no" })).toEqual({
    value: { a: ["${D}$&", "", "${C}", "${{ inputs.x }}"], n: 1 },
    missing: ["C"],
  });
});

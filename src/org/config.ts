import type { z } from "zod";
import type { Notify } from "../core/organisation.js";
import type { People } from "../core/people.js";
import { type Permissions, toolName } from "../core/permissions.js";
import type { Env, Settings } from "../core/settings.js";
import type { Document, Documents } from "./document.js";
import { checkApprovers, checkLinks, readLinks, readPeople } from "./people.js";
import { readYaml } from "./plans.js";
import { configSchema } from "./schemas.js";
import type { ConfigDefinition } from "./source.js";
import type { ToolNames } from "./tool-names.js";
import { validate } from "./validate.js";
import { expandVariables } from "./variables.js";
import { ofKnownVersion } from "./version.js";

type Config = Omit<z.infer<typeof configSchema>, "people"> & { people?: People };

const unset = (missing: string[]) => `${missing.join(" and ")} ${missing.length > 1 ? "are" : "is"} not set`;

/** `notify` with its variables filled in, and without the receivers whose variables are not set. */
export function expandNotify(document: Document, notify: Notify, env: Env): Notify {
  const filled = (key: "webhook" | "mail", written: string): string[] => {
    const { value, missing } = expandVariables(written, env);
    if (missing.length > 0) document.warn(["notify", key], `${unset(missing)}, so no notice goes here.`);
    return missing.length > 0 ? [] : [value];
  };
  const [webhook] = notify.webhook ? filled("webhook", notify.webhook) : [];
  if (webhook && !/^https?:\/\//i.test(webhook)) {
    document.fault(["notify", "webhook"], "Write an address that starts with http:// or https://.");
  }
  return { on: notify.on, webhook, mail: notify.mail?.flatMap((address) => filled("mail", address)) };
}

function readLayer(document: Document, written: unknown, env: Env, tools: ToolNames): Config {
  const config = validate(document, configSchema, written) ?? {};
  const models = Object.entries(config.models ?? {}).map(([name, entry]) => {
    const { value, missing } = expandVariables(entry, env);
    if (missing.length > 0)
      document.warn(["models", name], `${unset(missing)}, so this model cannot be used.`);
    return [name, missing.length > 0 ? { ...value, missing } : value];
  });
  const address = (key: "database" | "queue", variable: string) => {
    const { value, missing } = expandVariables(config[key], env);
    if (missing.length > 0 && !env[variable]) document.fault([key], `${unset(missing)}. Set it in .env.`);
    return value || undefined;
  };
  tools.checkRules(document, config.permissions);
  for (const name of Object.keys(config.tools ?? {})) {
    const doubt = tools.doubt(toolName(name));
    if (doubt) document.warn(["tools", name], `This has no effect. ${doubt}`, true);
  }
  return {
    ...config,
    models: Object.fromEntries(models),
    tools: Object.fromEntries(
      Object.entries(config.tools ?? {}).map(([name, tool]) => [toolName(name), tool]),
    ),
    notify: config.notify && expandNotify(document, config.notify, env),
    people: readPeople(document, config.people, env),
    links: readLinks(document, config.links, env),
    database: address("database", "CADRE_DATABASE_URL"),
    queue: address("queue", "CADRE_QUEUE_URL"),
  };
}

/** Rules add up, so that allowing one tool in code does not lift the file's `deny`. */
function joinRules(file: Permissions = {}, code: Permissions = {}): Permissions {
  const verdicts = (["allow", "ask", "deny"] as const).filter((verdict) => file[verdict] ?? code[verdict]);
  return Object.fromEntries(
    verdicts.map((verdict) => [verdict, [...(file[verdict] ?? []), ...(code[verdict] ?? [])]]),
  );
}

/** cadre.yaml, with what is given in code laid over it. */
export function readConfig(
  [name, second]: string[],
  inCode: ConfigDefinition | undefined,
  { documents, env, tools }: { documents: Documents; env: Env; tools: ToolNames },
): Omit<Settings, "dir" | "env" | "secrets" | "servers"> & Pick<Config, "instructions"> {
  if (second) documents.open(second).fault("", `There is a ${name} too. Keep one of the two.`);
  const document = name ? documents.open(name) : undefined;
  const file = document ? readLayer(document, readYaml(documents, document), env, tools) : {};
  const given = documents.open("config");
  const code = readLayer(given, ofKnownVersion(given, inCode), env, tools);
  const people = { ...file.people, ...code.people };
  if (document) checkApprovers(document, file, people);
  checkApprovers(given, code, people);
  const url = code.links?.url ?? (env.CADRE_URL || file.links?.url);
  checkLinks(document ?? given, url, people, env);
  return {
    people,
    links: { ...file.links, ...code.links, url },
    instructions: code.instructions ?? file.instructions,
    models: { ...file.models, ...code.models },
    tools: { ...file.tools, ...code.tools },
    permissions: joinRules(file.permissions, code.permissions),
    limits: { ...file.limits, ...code.limits },
    spendingCap: { ...file.spendingCap, ...code.spendingCap },
    outages: { ...file.outages, ...code.outages },
    scripts: { trust: [], ...file.scripts, ...code.scripts },
    notify: code.notify ?? file.notify,
    userKey: code.userKey ?? file.userKey,
    database: code.database ?? (env.CADRE_DATABASE_URL || file.database),
    queue: code.queue ?? (env.CADRE_QUEUE_URL || file.queue),
  };
}

import { resolve } from "node:path";
import { z } from "zod";
import { toMs } from "../core/duration.js";
import { suggest } from "../core/errors.js";
import { isObject, type Json, mapStrings } from "../core/json.js";
import type { Path } from "../core/references.js";
import type { Env, ServerSettings } from "../core/settings.js";
import { bundledServers } from "../servers/catalog.js";
import { packageFile } from "../servers/package.js";
import type { Document, Documents } from "./document.js";
import { readOAuth } from "./oauth.js";
import { serverSchema } from "./schemas.js";
import type { Source } from "./source.js";
import { parseJson } from "./syntax.js";
import { validate } from "./validate.js";
import { editorVariables, expandVariables, readEnvFile } from "./variables.js";

type Fields = z.infer<typeof serverSchema>;

interface Written {
  name: string;
  document: Document;
  at: Path;
  value: unknown;
}

const serverMap = z.record(z.string(), z.unknown()).optional();
const fileSchema = z.looseObject({ mcpServers: serverMap, servers: serverMap });

function entriesOf(file: string, documents: Documents): Written[] {
  const document = documents.open(file, file === ".mcp.json");
  const text = documents.text(document);
  const fields = text === undefined ? undefined : validate(document, fileSchema, parseJson(document, text));
  const [stray] = Object.keys(fields ?? {}).filter((key) => key !== "$schema" && key !== "inputs");
  if (stray && document.needed && !fields?.mcpServers && !fields?.servers) {
    document.fault([stray], `There is no key "${stray}". Servers stand under "mcpServers".`, true);
  }
  return (["mcpServers", "servers"] as const).flatMap((root) =>
    Object.entries(fields?.[root] ?? {}).map(([name, value]) => ({
      name,
      document,
      at: [root, name],
      value,
    })),
  );
}

/** Cline counts in seconds and the others in milliseconds, so a small bare number could be either. */
function timeoutOf({ document, at }: Written, fields: Fields): number | undefined {
  const { autoApprove, alwaysAllow, transportType, type } = fields;
  const timeout = Number(fields.timeout) || fields.timeout;
  if (typeof timeout !== "number") return timeout === undefined ? undefined : toMs(timeout);
  const cline = document.name.startsWith("cline") || autoApprove || alwaysAllow || transportType;
  if (cline || type === "streamableHttp") return timeout * 1000;
  if (timeout >= 1000) return timeout;
  return document.warn(
    [...at, "timeout"],
    `This is ignored, as its unit is unclear. Write "${timeout}s" or "${timeout}ms".`,
  );
}

function noteUnhonoured({ document, at }: Written, fields: Fields): void {
  const given = (key: keyof Fields) => [fields[key] || []].flat().length > 0;
  for (const key of (["autoApprove", "alwaysAllow", "trust"] as const).filter(given)) {
    document.warn(
      [...at, key],
      `"${key}" is not honoured. Allow tools under permissions in cadre.yaml.`,
      true,
    );
  }
  if (given("headersHelper"))
    document.warn(
      [...at, "headersHelper"],
      '"headersHelper" is not supported. Put a token under headers.',
      true,
    );
}

/** Gemini's `$NAME`. Outside its own file only a value that ends so is taken for one: a shell's must pass. */
function withBraces(fields: Fields, file: string): Fields {
  const brace = (value: unknown, pattern: RegExp) =>
    mapStrings(value as Json, (text) => text.replace(pattern, (_, name) => `\${${name}}`));
  if (file.startsWith(".gemini")) return brace(fields, /\$([A-Za-z_]\w*)/g) as Fields;
  const { env, headers } = fields;
  return { ...fields, ...(brace({ env, headers }, /(?<=^| )\$([A-Z_][A-Z\d_]*)$/) as Fields) };
}

const withoutNulls = (pairs: Record<string, string | null> = {}) =>
  Object.fromEntries(Object.entries(pairs).filter((pair): pair is [string, string] => pair[1] !== null));

function serverOf(
  written: Written,
  given: Fields,
  documents: Documents,
  env: Env,
): ServerSettings | undefined {
  const { name, document, at } = written;
  noteUnhonoured(written, given);
  const known = { ...editorVariables(documents.dir), ...env };
  const { value: fields, missing } = expandVariables(withBraces(given, document.name), known);
  const url = fields.url ?? fields.httpUrl ?? fields.serverUrl;
  const spelt = String(
    fields.type ?? fields.transportType ?? fields.transport ?? (fields.command ? "stdio" : "http"),
  );
  const transport = spelt.toLowerCase().replace(/^streamable[-_ ]?/, "");
  const common = {
    timeoutMs: timeoutOf(written, fields),
    includeTools: fields.includeTools,
    excludeTools: fields.excludeTools ?? fields.disabledTools,
    missing: missing.length > 0 ? missing : undefined,
  };
  if (transport === "stdio" && fields.command) {
    const envFile = fields.envFile && documents.open(resolve(documents.dir, fields.envFile), false);
    const variables = { ...(envFile && readEnvFile(documents, envFile)), ...withoutNulls(fields.env) };
    const cwd = resolve(documents.dir, fields.cwd ?? ".");
    return { ...common, transport, command: fields.command, args: fields.args ?? [], env: variables, cwd };
  }
  if ((transport === "http" || transport === "sse") && url) {
    if (missing.length > 0 || (/^https?:\/\//i.test(url) && URL.canParse(url))) {
      const key = fields.oauth === undefined ? "auth" : "oauth";
      const oauth = readOAuth(document, [...at, key], fields[key]);
      return { ...common, transport, url, headers: withoutNulls(fields.headers), ...(oauth && { oauth }) };
    }
    return document.fault([...at, "url"], "Write an address that starts with http:// or https://.");
  }
  const transports = ["stdio", "http", "sse"];
  if (transports.includes(transport)) {
    const needs = transport === "stdio" ? "a command" : fields.command ? "a url" : "a command or a url";
    return document.fault(at, `The server "${name}" needs ${needs}.`, true);
  }
  // Another client that shares the file may know the transport.
  const message = `Left out: Cadre has no transport "${spelt}". ${suggest(transport, transports)}`;
  return document.warn([...at, fields.type ? "type" : "transport"], message);
}

function bundled(dir: string, env: Env): [string, ServerSettings][] {
  const main = packageFile("dist/servers/main.js");
  return Object.entries(bundledServers).map(([name, server]) => {
    const own = withoutNulls(Object.fromEntries(server.variables.map((key) => [key, env[key] || null])));
    const missing = server.missing(own);
    const started = { command: process.execPath, args: [main, name, dir], env: own, cwd: dir };
    return [name, { transport: "stdio", bundled: true, ...started, ...(missing.length > 0 && { missing }) }];
  });
}

export const bundledTools = (servers: Record<string, ServerSettings>): Map<string, string[]> =>
  new Map(
    Object.entries(bundledServers)
      .filter(([name]) => servers[name]?.bundled)
      .map(([name, { reads = [], writes = [] }]) => [
        name,
        [...reads, ...writes].map((tool) => `${name}.${tool}`),
      ]),
  );

/** Workers do not see each other's disks, so the report server cannot find a free name by looking at its own. */
export function tellShared({ report }: Record<string, ServerSettings>): void {
  if (report?.transport === "stdio") report.env.CADRE_SHARED = "true";
}

/**
 * The user's servers over the bundled ones. Of two entries with one name, the first counts.
 * `idle` says why each of the other declared servers is not among them.
 */
export function readServers(files: string[], inCode: Source["servers"], documents: Documents, env: Env) {
  const code = documents.open("servers");
  const entries = [
    ...Object.entries(inCode ?? {}).map(([name, value]) => ({ name, document: code, at: [name], value })),
    ...files.flatMap((file) => entriesOf(file, documents)),
  ];
  const servers = new Map(bundled(documents.dir, env));
  const idle = new Map<string, string>();
  const seen = new Set<string>();
  for (const written of entries) {
    const { name, document, at, value } = written;
    if (seen.has(name)) continue;
    seen.add(name);
    if (servers.delete(name) && !document.needed)
      document.warn(at, `This replaces the bundled server "${name}".`, true);
    const flat =
      isObject(value) && isObject(value.transport)
        ? { ...value, ...value.transport, transport: null }
        : value;
    const fields = validate(document, serverSchema, flat, { at, tolerant: document !== code });
    const server = fields && !fields.disabled ? serverOf(written, fields, documents, env) : undefined;
    if (server) servers.set(name, server);
    else
      idle.set(
        name,
        `The server "${name}" is ${fields?.disabled ? "disabled" : "unusable"} in ${document.name}.`,
      );
  }
  return { servers: Object.fromEntries(servers), idle };
}

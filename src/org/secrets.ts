import { asText, isObject } from "../core/json.js";
import type { Settings } from "../core/settings.js";

const MIN_LENGTH = 8;
const SECRET_WORD =
  /(^|_)(\w*(token|secret|password|passwd|apikey)|key|pass|passphrase|pat|credentials?|auth|authorization|cookie|webhook|dsn|sig|signature)(_|$)|_pwd$/;
/** `SSH_AUTH_SOCK` and `TOKEN_FILE` say where a secret is, or what kind it is. */
const ABOUT_A_SECRET =
  /(?<!(webhook))_(file|path|dir|sock|id|name|user|username|host|url|endpoint|type|method|mode|header|model)$|^git_config_key|public_key/;
/** What people type where a key is asked for and not checked. Hiding these would garble ordinary text. */
const PLACEHOLDER =
  /^(password|postgres|changeme|disabled|required|optional|anything|placeholder|lm-studio|not[-_ ]needed|(sk-)?no[-_]key[-_\w]*)$/i;
const PATH_OR_ADDRESS = /^(~|\.{0,2})\/[\w./-]*\.\w+$|^[\w.+-]+@[\w-]+\.[a-z.]{2,}$/;

/** `JIRA_PROJECT_KEY=PLATFORM` names something. Under such a name, only a value that is no plain word is a secret. */
const NAMING_KEY =
  /(^|_)(project|space|issue|board|team|repo|partition|sort|primary|cache|routing|object|flag)_key$/;
const PLAIN_WORDS =
  /^([A-Z]{2,20}|[a-z]{2,20}|[A-Z][a-z]{1,20})([-_./ ]([A-Z]{1,20}|[A-Z]?[a-z]{1,20})){0,3}[-_]?\d{0,4}$/;

function looksSecret(name: string, value: string): boolean {
  const words = name
    .slice(0, 200)
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();
  if (NAMING_KEY.test(words) && PLAIN_WORDS.test(value)) return false;
  return SECRET_WORD.test(words) && !ABOUT_A_SECRET.test(words);
}

const isDistinctive = (value: string) =>
  value.length >= MIN_LENGTH &&
  !PLACEHOLDER.test(value) &&
  !PATH_OR_ADDRESS.test(value) &&
  !value.includes("${");

/** A password that is too ordinary to hide wherever it stands is still hidden inside its URL. */
function inUrl(text: string): string[] {
  if (!text.includes("://")) return [];
  const [login, password = ""] = /(?<=:\/\/)[^\s:/@]*:([^\s/]+)@/.exec(text) ?? [];
  const decoded =
    new URLSearchParams(`p=${password.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("p") ?? "";
  const query = [...new URLSearchParams(text.split("?")[1])].filter(([name, value]) =>
    looksSecret(name, value),
  );
  const passwords = isDistinctive(password) ? [password, decoded] : [login ?? ""];
  return [...passwords, ...query.map(([, value]) => value)];
}

function inPairs(pairs: Readonly<Record<string, string | undefined>> = {}): string[] {
  return Object.entries(pairs).flatMap(([name, value = ""]) => [
    ...inUrl(value),
    ...(looksSecret(name, value) ? [value.replace(/^(bearer|basic|token) +/i, "")] : []),
  ]);
}

/** `--token VALUE`, `--token=VALUE`, `TOKEN=VALUE` and `Authorization: VALUE`. */
function inArguments(args: string[]): string[] {
  return args.flatMap((argument, index) => {
    const [, name = "", value = ""] = /^([\w-]+)(?:=|: *)(.*)/s.exec(argument) ?? [];
    const flag = args[index - 1] ?? "";
    const follows = /^--[\w-]+$/.test(flag) && !argument.startsWith("-");
    return [
      ...inUrl(argument),
      ...inPairs({ [name]: value }),
      ...(follows ? inPairs({ [flag]: argument }) : []),
    ];
  });
}

/** The secrets among a model's settings, or among the fields of a chat model that has the same names for them. */
export function secretsOfModel({ apiKey, baseUrl, headers }: Record<string, unknown>): string[] {
  const pairs = Object.entries(isObject(headers) ? headers : {}).map(([name, value]) => [
    name,
    asText(value),
  ]);
  const key = typeof apiKey === "string" ? apiKey : "";
  return [key, ...inUrl(asText(baseUrl)), ...inPairs(Object.fromEntries(pairs))].filter(isDistinctive);
}

/** The values to hide, longest first, so that one which holds another is hidden whole. */
export function findSecrets(settings: Omit<Settings, "secrets">, webhooks: string[]): string[] {
  const { env, models, servers, notify, database = "", queue = "" } = settings;
  const candidates = [
    ...inPairs(env),
    ...Object.values(models).flatMap((model) => secretsOfModel({ ...model })),
    ...Object.values(servers).flatMap((server) =>
      server.transport === "stdio"
        ? [...inPairs(server.env), ...inArguments(server.args)]
        : [...inUrl(server.url), ...inPairs(server.headers), server.oauth?.clientSecret ?? ""],
    ),
    ...[database, queue].flatMap(inUrl),
    ...[notify?.webhook ?? "", ...webhooks],
  ];
  return [...new Set(candidates.filter(isDistinctive))].sort((a, b) => b.length - a.length);
}

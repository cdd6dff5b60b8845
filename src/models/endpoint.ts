import { CadreError } from "../core/errors.js";
import type { Env, ModelSettings } from "../core/settings.js";
import { type Listing, listingByName } from "./prices.js";
import { compatible, openAi, type Provider, providers } from "./providers.js";

/** Where a model's calls go. */
export interface Endpoint extends Address {
  provider: Provider;
  /** The model's name as the endpoint knows it. */
  model: string;
  /** Where the table of prices may have it, best first. */
  listings: Listing[];
  /** The variables that say whether its calls go through a proxy. */
  env: Env;
}

interface Address {
  url: URL;
  apiKey?: string;
  headers?: Record<string, string>;
  /** Where the user sets the key, for messages. */
  keySetting: string;
}

const IN_FILE = "the model's `apiKey`";

function parseUrl(text: string, setting: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  const advice = "Write it like http://localhost:8080/v1, with no user name or password.";
  throw new CadreError("no_model", `${setting} is not a usable URL. ${advice}`);
}

/** The address in a provider's two variables, or its usual one. */
function addressOf(provider: Provider, env: Env): Address | undefined {
  const [urlSetting, keySetting] = [`${provider.variables}_BASE_URL`, `${provider.variables}_API_KEY`];
  const url = env[urlSetting] || provider.baseUrl;
  if (!url) return undefined;
  return { url: parseUrl(url, urlSetting), apiKey: env[keySetting]?.trim() || undefined, keySetting };
}

const providerAt = (url: URL) => [...providers.values()].find(({ host }) => host?.test(url.hostname));
const isLoopback = (url: URL) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);

function splitName(name: string): { named?: Provider; rest: string } {
  const [prefix = "", ...rest] = name.split("/");
  const named = rest.length > 0 ? providers.get(prefix) : undefined;
  return { named, rest: named ? rest.join("/") : name };
}

/** A written URL gets a key from the environment only if that key's own address has the same origin. */
function writtenAddress(baseUrl: string, settings: ModelSettings, env: Env): Address {
  const url = parseUrl(baseUrl, `The \`baseUrl\` of "${settings.model}"`);
  const known = providerAt(url);
  const own = known && !env[`${known.variables}_BASE_URL`] ? { ...known, baseUrl } : known;
  const keyed = [own, splitName(settings.model).named, openAi]
    .map((provider) => provider && addressOf(provider, env))
    .find((address) => address?.apiKey && address.url.origin === url.origin);
  const apiKey = settings.apiKey?.trim() || keyed?.apiKey;
  const keySetting = keyed && !settings.apiKey ? keyed.keySetting : IN_FILE;
  return { url, apiKey, headers: settings.headers, keySetting };
}

/** The endpoint that the user set up for models in general, if any. */
function homeAddress(env: Env, main: ModelSettings | undefined): Address | undefined {
  if (main?.baseUrl) return writtenAddress(main.baseUrl, main, env);
  return env.OPENAI_BASE_URL ? addressOf(openAi, env) : undefined;
}

function chooseAddress(settings: ModelSettings, env: Env, main: ModelSettings | undefined) {
  if (settings.baseUrl) return { address: writtenAddress(settings.baseUrl, settings, env) };
  const { named } = splitName(settings.model);
  const provider = named ?? openAi;
  const home = homeAddress(env, main);
  const usual = addressOf(provider, env);
  const likeMain = main && !main.baseUrl && (splitName(main.model).named ?? openAi) === provider;
  const apiKey = (settings.apiKey ?? (likeMain ? main.apiKey : undefined))?.trim();
  const own = usual && apiKey ? { ...usual, apiKey, keySetting: IN_FILE } : usual;
  if (own && named && env[`${named.variables}_BASE_URL`]) return { address: own };
  // Someone who set up a model on their own machine does not expect a call to leave it.
  const staysHome = home && isLoopback(home.url) && !(!named && own && isLoopback(own.url));
  const canGoDirect = named ? named.selfHosted || own?.apiKey : apiKey;
  if (home && (staysHome || !canGoDirect)) return { address: home, borrowed: true };
  if (own) return { address: own };
  const advice = `Set ${provider.variables}_BASE_URL, or the model's \`baseUrl\` in cadre.yaml.`;
  throw new CadreError("no_model", `"${settings.model}" has no address. ${advice}`);
}

/** A bare `claude-…` is Anthropic's where that has a key, unless the user has an endpoint for models in general. */
function withMaker(settings: ModelSettings, env: Env, main: ModelSettings | undefined): ModelSettings {
  const isBare = settings.model.startsWith("claude-") && !settings.baseUrl && !settings.apiKey;
  return isBare && env.ANTHROPIC_API_KEY?.trim() && !homeAddress(env, main)
    ? { ...settings, model: `anthropic/${settings.model}` }
    : settings;
}

/** `main` is the default model, whose endpoint serves the names that have none of their own. */
export function findEndpoint(written: ModelSettings, env: Env, main: ModelSettings | undefined): Endpoint {
  const settings = withMaker(written, env, main);
  const { address, borrowed } = chooseAddress(settings, env, main);
  const { named, rest } = splitName(settings.model);
  const known = providerAt(address.url);
  const provider = known ?? named ?? compatible;
  const headers = { ...address.headers, ...settings.headers };
  if (known && !address.apiKey && Object.keys(headers).length === 0) {
    const advice = `Set ${known.variables}_API_KEY (in .env, say) or ${IN_FILE} in cadre.yaml, or use \`--model local\`, which needs none.`;
    throw new CadreError(
      "no_model",
      `There is no key for "${settings.model}" at ${address.url.host}. ${advice}`,
    );
  }
  // To a gateway, `deepseek/deepseek-chat` is the whole name. An endpoint borrowed from the default may be one.
  const whole = known
    ? known !== named || (known.gateway && !rest.includes("/"))
    : borrowed && !named?.selfHosted;
  const model = whole ? settings.model : rest;
  const listings = [
    ...(isLoopback(address.url)
      ? []
      : [{ providerApiUrl: address.url.origin + address.url.pathname, model }]),
    ...(provider.listedAs && !whole ? [{ providerId: provider.listedAs, model }] : []),
    ...listingByName(model),
  ];
  return { ...address, headers, provider, model, listings: provider.selfHosted ? [] : listings, env };
}

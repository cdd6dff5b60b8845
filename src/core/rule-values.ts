/*
 * Whether one value of an argument fits a rule's pattern. A value is judged as the tool will use it: addresses
 * and paths go through the bundled servers' own readers. Another server may read a value in another way, so a
 * value has several readings. To allow a call every reading must fit, and to stop one any reading is enough.
 */
import { isAbsolute, posix, relative, resolve, sep } from "node:path";
import { domainToUnicode } from "node:url";
import { folded, real } from "../servers/files/fence.js";
import { ADDRESS, parseAddresses } from "../servers/mail/addresses.js";
import { withScheme } from "../servers/web/address.js";
import type { FieldKind } from "./fields.js";

export interface Judging {
  allowing: boolean;
  /** The folder from which tools read a relative path. Without it, links are not followed. */
  dir?: string;
}

/** Whether `text` fits a pattern in which `*` stands for anything. Linear, whatever the text. */
export function fits(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return pattern === text;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

const plain = (text: string) => text.normalize("NFC").toLowerCase();
const fitsText = (pattern: string, text: string) => fits(plain(pattern), plain(text));

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** A domain has many spellings: in Punycode, in full-width letters, and with a closing dot. */
const domainOf = (written: string) => (domainToUnicode(written) || written).replace(/\.+$/, "");

const withDomain = (address: string) => address.replace(/(?<=@)[^@]*$/, domainOf);

const BETWEEN_ADDRESSES = /[\s,;，；、<>()"]+/;
/** Anything that a careless reader might take for the end of an address. */
const NO_PART_OF_ADDRESS = /[^\p{L}\p{N}\p{M}@._+-]+/u;
const holdsAt = (word: string) => word.includes("@");

function fitsAddress(patterns: string[], value: string, { allowing }: Judging): boolean {
  const fit = (address: string) => patterns.some((one) => fitsText(withDomain(one), withDomain(address)));
  const parsed = attempt(() => parseAddresses(value, ""))?.map(({ address }) => address);
  const words = value.split(BETWEEN_ADDRESSES).filter(Boolean);
  if (!allowing) {
    const loose = value.normalize("NFKC").split(NO_PART_OF_ADDRESS);
    return [value.trim(), ...(parsed ?? []), ...[...words, ...loose].filter(holdsAt)].some(fit);
  }
  // Where the parser can make nothing of the text, no word of it passes as a mere name.
  const read = parsed ? [...parsed, ...words.filter(holdsAt)] : words;
  return read.length > 0 && read.every((word) => fit(word) && (!holdsAt(word) || ADDRESS.test(word)));
}

const slashed = (path: string) => path.split(sep).join("/");
const CLIMBS = /(^|[\\/])\.\.([\\/]|$)/;

/** Where a path leads, from the folder if it is inside it. Undefined for a link that leads nowhere. */
function placeOf(path: string, dir: string | undefined): string | undefined {
  if (dir === undefined) return posix.normalize(path).replace(/(?<=.)\/$/, "");
  return attempt(() => {
    const place = real(resolve(dir, path));
    const inside = relative(real(resolve(dir)), place);
    return slashed(inside.split(sep)[0] === ".." || isAbsolute(inside) ? place : inside || ".");
  });
}

/** A pattern with the folders before its first `*` read as a path is. */
function placedPattern(pattern: string, dir: string | undefined): string {
  const star = pattern.indexOf("*");
  if (star < 0) return placeOf(pattern, dir) ?? pattern;
  const folder = pattern.slice(0, pattern.lastIndexOf("/", star) + 1);
  const place = folder && placeOf(folder, dir);
  if (!place) return pattern;
  return (place === "." ? "" : place.replace(/\/?$/, "/")) + pattern.slice(folder.length);
}

function fitsPath(pattern: string, value: string, { allowing, dir }: Judging): boolean {
  const wanted = placedPattern(pattern, dir);
  if (allowing) {
    const place = CLIMBS.test(value) || value.trim() === "" ? undefined : placeOf(value, dir);
    if (place === undefined) return false;
    // `./*` and the folder's own full path take in nothing outside it.
    if (isAbsolute(place) && wanted !== pattern && !isAbsolute(wanted)) return fitsText(pattern, place);
    return fitsText(wanted, place) || (value.endsWith("/") && fitsText(wanted, `${place}/`));
  }
  const loose = value
    .trim()
    .replace(/^file:\/\//i, "")
    .replaceAll("\\", "/");
  const places = [value, loose].flatMap((path) => [placeOf(path, dir), placeOf(path, undefined)]);
  const spellings = [value, ...places.flatMap((place) => place ?? [])].flatMap((path) => [
    path,
    path.split("/").map(folded).join("/"),
    // A call on the folder itself reaches what is in it, and `*/private/*` takes in the top folder too.
    `${path}/`,
    `./${path}`,
  ]);
  // A pattern that names a folder, such as `data` or `data/`, takes in what is in it.
  const forms = [pattern, wanted, `${wanted.replace(/\/$/, "")}/*`];
  return spellings.some((path) => forms.some((form) => fitsText(form, path)));
}

const HOST_PATTERN = /^([a-z*]+):\/\/([^/?#]+)(.*)$/is;

/** A `*` in a pattern's host stays within the host, so that no path or login can pose as one. */
function fitsUrl(pattern: string, value: string, judging: Judging): boolean {
  const url = attempt(() => new URL(withScheme(value.trim())));
  if (!url?.host) return fitsPlain(pattern, value, judging);
  const [scheme, host] = [url.protocol.slice(0, -1), domainOf(url.hostname)];
  const port = url.port && `:${url.port}`;
  const path = url.pathname + url.search;
  // A pattern such as `*.example.com/*` starts with a host too.
  const whole = /^[^/:]*\.[^/]*\//.test(pattern) ? `*://${pattern}` : pattern;
  const [, wantedScheme = "", site, rest = ""] = HOST_PATTERN.exec(whole) ?? [];
  const { allowing } = judging;
  const decoded = attempt(() => decodeURIComponent(path)) ?? path;
  if (allowing && CLIMBS.test(decoded)) return false;
  // An encoded slash is a slash to some servers and a letter to others.
  const paths = [path, allowing ? (attempt(() => decodeURI(path)) ?? path) : decoded];
  if (site === undefined) {
    const spellings = paths.flatMap((each) => [`${scheme}://${host}${port}${each}`, host + port + each]);
    return [...spellings, ...(allowing ? [] : [value, host])].some((each) => fitsText(pattern, each));
  }
  const wantedSite = site.replace(/^[^:]*/, domainOf);
  const wantedPath = rest || (site.endsWith("*") ? "*" : "/");
  const onPath = paths.some((each) => fitsText(wantedPath, each));
  if (allowing) return fitsText(wantedScheme, scheme) && fitsText(wantedSite, host + port) && onPath;
  const onSite = [host, host + port].some((each) => fitsText(wantedSite, each));
  return (onSite && onPath) || fitsText(pattern, value);
}

function fitsPlain(pattern: string, value: string, { allowing }: Judging): boolean {
  const fit = fitsText(pattern, value) || fitsText(pattern, value.trim());
  return fit && !(allowing && CLIMBS.test(value));
}

/** Whether a value fits any of the patterns. The name of its field, or else the pattern, says how it is read. */
export function fitsValue(patterns: string[], value: string, kind: FieldKind, judging: Judging): boolean {
  const isUrl = (pattern: string) => kind === "url" || HOST_PATTERN.test(pattern);
  const isAddress = (pattern: string) =>
    kind === "recipient"
      ? holdsAt(pattern + value)
      : /[^/]@/.test(pattern) && kind !== "file" && !isUrl(pattern);
  if (patterns.includes("*")) return fitsPlain("*", value, judging);
  const addresses = patterns.filter(isAddress);
  if (addresses.length > 0 && fitsAddress(addresses, value, judging)) return true;
  return patterns.some((pattern) => {
    if (isAddress(pattern)) return false;
    if (isUrl(pattern)) return fitsUrl(pattern, value, judging);
    if (kind === "file") return fitsPath(pattern, value, judging);
    // An argument with another name may be a path all the same, which is reason enough to stop a call.
    const maybePath = !judging.allowing && pattern.includes("/") && value.length < 1000;
    return fitsPlain(pattern, value, judging) || (maybePath && fitsPath(pattern, value, judging));
  });
}

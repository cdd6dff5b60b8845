import { useWindowValue } from "./hooks.js";

type Query = Record<string, string | undefined>;

export function queryOf(query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

export const runLink = (id: string, query: Query = {}): string =>
  `#/runs/${encodeURIComponent(id)}${queryOf(query)}`;

export const chatLink = (thread: string, run?: string): string =>
  `#/chat/${encodeURIComponent(thread)}${queryOf({ run })}`;

export const routineLink = (name: string): string => `#/routines/${encodeURIComponent(name)}`;

/** Where a run is made into a routine. */
export const saveLink = (run: string): string => `#/routines${queryOf({ from: run })}`;

export function go(link: string): void {
  location.hash = link;
}

/** The page lives in the address's fragment: `#/runs/ID?step=stock`. */
export function useAddress(): { page: string; id?: string; query: Query } {
  const hash = useWindowValue("hashchange", () => location.hash);
  const [, page = "", id, query = ""] = /^#\/([^/?]*)(?:\/([^?]+))?\??(.*)/.exec(hash) ?? [];
  const { item, ...rest } = Object.fromEntries(
    new URLSearchParams(`item=${id?.replaceAll("+", "%2B") ?? ""}&${query}`),
  );
  return { page, id: item || undefined, query: rest };
}

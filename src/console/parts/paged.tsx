import type { ComponentChildren } from "preact";
import type { Loaded } from "../hooks.js";
import { When } from "./page.js";

const PAGE_SIZE = 50;

/** The `limit` to ask for. The one row more than a page shows that there is an older page. */
export const PAGE_LIMIT = String(PAGE_SIZE + 1);

interface PagedProps<T> {
  loaded: Loaded<T[]>;
  /** The address of the first page, unless this is it. */
  newest?: string;
  /** The address of the page that follows a row. */
  older(last: T): string;
  children(rows: T[]): ComponentChildren;
}

/** One page of a list that has its newest row first. */
export function Paged<T>({ loaded, newest, older, children }: PagedProps<T>) {
  return (
    <When loaded={loaded}>
      {(rows) => (
        <>
          {children(rows.slice(0, PAGE_SIZE))}
          <div class="buttons">
            {newest && (
              <a class="button" href={newest}>
                Newest
              </a>
            )}
            {rows.length > PAGE_SIZE && (
              <a class="button" href={older(rows[PAGE_SIZE - 1] as T)}>
                Older
              </a>
            )}
          </div>
        </>
      )}
    </When>
  );
}

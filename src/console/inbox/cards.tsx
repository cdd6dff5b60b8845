import { useMemo, useRef } from "preact/hooks";
import { mayDecide } from "../../core/deciders.js";
import type { Run } from "../../core/run.js";
import type { InboxItem } from "../../http/schemas.js";
import { useMe } from "../me.js";
import { Card } from "./card.js";
import { rowsOf } from "./rows.js";

interface Place {
  key: string;
  item: InboxItem;
  /** The item is no longer listed. */
  gone: boolean;
  /** It is gone, and there has since been a moment when no card could move under a pointer. */
  folded: boolean;
}

/** Gives each item a place that it keeps, also once it is decided. New items come last. */
function usePlaces(items: InboxItem[]): Place[] {
  const places = useRef<Place[]>([]).current;
  return useMemo(() => {
    // A batch's id changes with its rows, so it is known by those.
    const byRow = new Map(places.flatMap((place) => rowsOf(place.item).map(({ id }) => [id, place])));
    for (const place of places)
      Object.assign(place, { gone: true, folded: place.folded || items.length === 0 });
    for (const item of items) {
      const known = rowsOf(item).flatMap(({ id }) => byRow.get(id) ?? [])[0];
      const open = { item, gone: false, folded: false };
      if (known?.gone) Object.assign(known, open);
      else places.push({ key: item.id, ...open });
    }
    return places;
  }, [items]);
}

/** `named` says on each card which run it is from. */
export function Cards({ items, named }: { items: InboxItem[]; named?: boolean }) {
  return usePlaces(items).map(({ key, ...place }) => <Card key={key} {...place} named={named} />);
}

/** What one run needs from a person. Render it when that is nothing too, since it says who decided. */
export function PendingCards({ run }: { run: Run }) {
  const me = useMe();
  const items = useMemo(
    () => run.pending.map((item) => ({ ...item, run, mine: mayDecide(me, item) })),
    [run, me],
  );
  return <Cards items={items} />;
}

import { useEffect, useState } from "preact/hooks";
import { get } from "./api.js";

export const textOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The value of `read`, taken again whenever the window hears `event`, or `subject` changes. */
export function useWindowValue<T>(event: string, read: () => T, subject?: string): T {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = () => setValue(read());
    update();
    addEventListener(event, update);
    return () => removeEventListener(event, update);
  }, [event, subject]);
  return value;
}

export const useVisible = (): boolean => useWindowValue("visibilitychange", () => !document.hidden);

export interface Loaded<T> {
  data?: T;
  error?: string;
}

interface LoadOptions<T> {
  /** A function may say from the data how soon to read again, or that there is no need. */
  everyMs?: number | ((data?: T) => number | undefined);
  /** It is read again when this changes. */
  version?: number | string;
  /** What the last path gave stays until the new one has been read. */
  lingers?: boolean;
  read?(at: string): Promise<T>;
}

/** What the API has at a path, if one is given. It is read again after every change, and never while the tab is hidden. */
export function useLoaded<T>(at: string | undefined, options: LoadOptions<T> = {}): Loaded<T> {
  const { everyMs, version, lingers, read = get } = options;
  const [state, setState] = useState<Loaded<T> & { at?: string }>({ at });
  const changes = useWindowValue("cadre:changed", () => changeCount);
  const visible = useVisible();
  useEffect(() => {
    if (!visible || at === undefined) return;
    let current = true;
    let timer: number | undefined;
    const load = async () => {
      const next: Loaded<T> = await read(at).then(
        (data) => ({ data, error: undefined }),
        (error: unknown) => ({ error: textOf(error) }),
      );
      if (!current) return;
      setState((last) => ({ ...((lingers || last.at === at) && last), ...next, at }));
      const wait = typeof everyMs === "function" ? everyMs(next.data) : everyMs;
      if (wait) timer = window.setTimeout(load, wait);
    };
    void load();
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [at, version, changes, visible]);
  return lingers || state.at === at ? state : {};
}

let changeCount = 0;
addEventListener("cadre:changed", () => changeCount++);

import { useEffect, useRef, useState } from "preact/hooks";
import { get } from "./api.js";

const textOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** The value of `read`, taken again whenever the window hears `event`. */
export function useWindowValue<T>(event: string, read: () => T): T {
  const [value, setValue] = useState(read);
  useEffect(() => {
    const update = () => setValue(read());
    update();
    addEventListener(event, update);
    return () => removeEventListener(event, update);
  }, [event]);
  return value;
}

export const useVisible = (): boolean => useWindowValue("visibilitychange", () => !document.hidden);

export interface Loaded<T> {
  data?: T;
  error?: string;
}

interface LoadOptions<T> {
  everyMs?: number;
  /** It is read again when this changes. */
  version?: number;
  read?(at: string): Promise<T>;
}

/** What the API has at a path. It is read again after every change, and never while the tab is hidden. */
export function useLoaded<T>(at: string, { everyMs, version, read = get }: LoadOptions<T> = {}): Loaded<T> {
  const [state, setState] = useState<Loaded<T> & { at: string }>({ at });
  const changes = useWindowValue("cadre:changed", () => changeCount);
  const visible = useVisible();
  useEffect(() => {
    if (!visible) return;
    let current = true;
    let timer: number | undefined;
    async function load() {
      const next = await read(at).then(
        (data) => ({ data, error: undefined }),
        (error: unknown) => ({ error: textOf(error) }),
      );
      if (!current) return;
      setState((last) => ({ ...(last.at === at && last), ...next, at }));
      if (everyMs) timer = window.setTimeout(load, everyMs);
    }
    void load();
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [at, version, changes, visible]);
  return state.at === at ? state : {};
}

let changeCount = 0;
addEventListener("cadre:changed", () => changeCount++);

export interface Action {
  busy: boolean;
  error?: string;
  /** Does nothing while an earlier one is under way, so that a double click acts once. */
  run(work: () => Promise<unknown>): Promise<void>;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });
  const working = useRef(false);
  async function run(work: () => Promise<unknown>) {
    if (working.current) return;
    working.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: textOf(error) });
    }
    working.current = false;
  }
  return { ...state, run };
}

import { createParser } from "eventsource-parser";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Run } from "../../core/run.js";
import { path, request } from "../api.js";
import { type Loaded, useLoaded, useVisible } from "../hooks.js";
import { History } from "./history.js";

const PAINT_MS = 200;
const RECONNECT_MS = 1500;

/** Of the runs that have ended, only a failed one can go on again. */
const pollMs = (run?: Run) => (!run?.finishedAt ? 2000 : run.status === "failed" ? 5000 : undefined);

/** A run and its history, kept up to date from its event stream. */
export function useLiveRun(id: string): { loaded: Loaded<Run>; history: History } {
  const history = useMemo(() => new History(), [id]);
  const [version, setVersion] = useState(0);
  const [, paint] = useState(0);
  const loaded = useLoaded<Run>(path`runs/${id}`, { version, everyMs: pollMs });
  // A run that is resumed may end again between two readings, and only this time then shows that there is more.
  const endedAt = loaded.data?.finishedAt;
  // A browser allows six connections to a server, so a hidden tab gives its stream up.
  const watching = useVisible() && loaded.data !== undefined;

  useEffect(() => {
    if (!watching) return;
    const stop = new AbortController();
    const follow = async () => {
      const complete = await read(id, history, stop.signal, setVersion).then(
        () => endedAt !== undefined,
        () => false,
      );
      paint(history.seq);
      if (!complete && !stop.signal.aborted) retry = window.setTimeout(follow, RECONNECT_MS);
    };
    let retry = window.setTimeout(follow);
    const painter = setInterval(() => {
      paint(history.tree.root?.status === "running" ? Date.now() : history.seq);
    }, PAINT_MS);
    return () => {
      stop.abort();
      clearTimeout(retry);
      clearInterval(painter);
    };
  }, [history, watching, endedAt]);

  return { loaded, history };
}

/** `EventSource` cannot send the token in a header. `changed` hears of events that change the run itself. */
async function read(id: string, history: History, signal: AbortSignal, changed: (seq: number) => void) {
  const { body } = await request(path`runs/${id}/events?after=${history.seq}&deltas=true`, { signal });
  // Each connection gets the answer from its start.
  history.answer = "";
  const parser = createParser({
    onEvent({ data }) {
      const event = JSON.parse(data);
      if (signal.aborted) return;
      history.add(event);
      if (event.type.startsWith("run.")) changed(event.seq);
    },
  });
  await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: parser.feed }));
}

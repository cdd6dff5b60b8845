import {
  Bot,
  CircleHelp,
  Clock,
  Layers,
  type LucideIcon,
  MessageCircleQuestion,
  OctagonX,
  PenLine,
  Repeat,
  Sparkles,
  Split,
  Workflow,
  Wrench,
} from "lucide-preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Box, Diagram } from "../../core/diagram.js";
import { plural } from "../format.js";
import { Markdown } from "../parts/markdown.js";
import { Status } from "../parts/status.js";
import { type Cell, rowsOf } from "./layout.js";

const KINDS: Record<string, [icon: LucideIcon, title: string]> = {
  agent: [Bot, "Task"],
  tool: [Wrench, "Tool"],
  skill: [Sparkles, "Skill"],
  graph: [Workflow, "Routine"],
  prompt: [PenLine, "Write"],
  template: [PenLine, "Fill in a text"],
  check: [CircleHelp, "Decide"],
  ask: [MessageCircleQuestion, "Ask a person"],
  wait: [Clock, "Wait"],
  fail: [OctagonX, "Stop"],
  group: [Layers, "Steps"],
};
const ENDINGS: Partial<Record<Diagram["next"], string>> = {
  look: "What comes next is planned once these results are in.",
  ask: "Before it can go on, it has a question:",
  decline: "It cannot do this:",
};
/** Longer words than these are cut, until the person asks for them. */
const SHORT_CHARS = 140;

type StatusOf = (path: string) => string | undefined;

/** A plan's steps with their order, conditions, loops and waits. `statusOf` adds how each has fared. */
export function Picture({ diagram, statusOf }: { diagram: Diagram; statusOf?: StatusOf }) {
  const { boxes, next, words, remember } = diagram;
  return (
    <div class="stack">
      {boxes.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide picture is scrolled with the arrow keys
        <figure class="picture" aria-label="The plan" tabIndex={0}>
          <Flow boxes={boxes} statusOf={statusOf} />
        </figure>
      )}
      {boxes.length === 0 && next === "finish" && (
        <p class="muted">{words ? "No step is needed. The answer is:" : "No steps have been planned."}</p>
      )}
      {ENDINGS[next] && <p class="muted">{ENDINGS[next]}</p>}
      {words && <Markdown text={words} />}
      {remember.map((fact) => (
        <p key={fact}>
          <span class="muted">To remember:</span> {fact}
        </p>
      ))}
    </div>
  );
}

/** The browser lays the boxes out, and the arrows are drawn to where they have come to stand. */
function arrowsBetween(rows: Cell[][], elements: Map<string, HTMLElement | null>): string {
  const lines = rows.flat().flatMap(({ key, box, from }) => {
    const target = elements.get(key);
    if (!target) return [];
    const [x, y] = [target.offsetLeft + target.offsetWidth / 2, target.offsetTop];
    const curves = from.map((each) => {
      const source = elements.get(each);
      if (!source) return "";
      const left = source.offsetLeft + source.offsetWidth / 2;
      const row = source.parentElement ?? source;
      const bottom = row.offsetTop + row.offsetHeight;
      const bend = (bottom + y - 8) / 2;
      return `M${left} ${source.offsetTop + source.offsetHeight}V${bottom}C${left} ${bend} ${x} ${bend} ${x} ${y - 8}V${y}`;
    });
    return box && from.length > 0 ? [...curves, `M${x - 4} ${y - 6}l4 5 4-5`] : curves;
  });
  const passing = rows.flat().flatMap(({ key, box }) => {
    const room = !box && elements.get(key);
    return room ? `M${room.offsetLeft + room.offsetWidth / 2} ${room.offsetTop}v${room.offsetHeight}` : [];
  });
  return [...lines, ...passing].join("");
}

function Flow({ boxes, statusOf }: { boxes: Box[]; statusOf?: StatusOf }) {
  const rows = useMemo(() => rowsOf(boxes), [boxes]);
  const elements = useRef(new Map<string, HTMLElement | null>()).current;
  const frame = useRef<HTMLDivElement>(null);
  const [arrows, setArrows] = useState("");
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setArrows(arrowsBetween(rows, elements)));
    for (const element of [frame.current, ...elements.values()]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, [rows]);
  const names = new Map(boxes.map(({ path, name }) => [path, name]));
  return (
    <div class="flow" ref={frame}>
      <svg class="arrows" aria-hidden="true">
        <path d={arrows} />
      </svg>
      {rows.map((cells, depth) => (
        <div key={depth} class="rank">
          {cells.map(({ key, box }) => (
            <div
              key={key}
              class={box ? "cell" : "passage"}
              ref={(element) => void elements.set(key, element)}
            >
              {box && <Step box={box} alone={cells.length === 1} statusOf={statusOf} />}
              {box?.after[0] && (
                <span class="unseen">After {box.after.map((path) => names.get(path)).join(", ")}</span>
              )}
            </div>
          ))}
        </div>
      ))}
    </div>
  );
}

function Step({ box, alone, statusOf }: { box: Box; alone: boolean; statusOf?: StatusOf }) {
  const { path, name, named, kind, text, agent, writes, condition, loop, inner } = box;
  const [open, setOpen] = useState(alone);
  const [whole, setWhole] = useState(text.length <= SHORT_CHARS);
  const [Icon, title] = KINDS[kind] ?? [Layers, kind];
  const status = statusOf?.(path);
  return (
    <article class={`step is-${kind}`} data-status={status} data-looped={loop && "true"}>
      {condition && (
        <p class="condition">
          <Split /> {condition}
        </p>
      )}
      {loop && (
        <p class="loop">
          <Repeat /> {loop}
        </p>
      )}
      <header>
        <Icon />
        <b class={named ? "named" : undefined}>{named ? name.replace(/[-_]/g, " ") : (agent ?? title)}</b>
        {status && <Status status={status} bare />}
      </header>
      {text && <p>{whole ? text : `${text.slice(0, SHORT_CHARS)}…`}</p>}
      {named && (agent || kind === "ask" || !text) && <small>{agent ?? title}</small>}
      {!whole && (
        <button type="button" class="link" onClick={() => setWhole(true)}>
          Read all
        </button>
      )}
      {writes && <span class="chip changes">Changes something</span>}
      {inner.length > 0 && (
        <button type="button" class="link" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? "Hide" : "Show"} {plural(inner.length, "step")}
        </button>
      )}
      {inner.length > 0 && open && <Flow boxes={inner} statusOf={statusOf} />}
    </article>
  );
}

import { CircleX, Info, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { dateTime, fromNow } from "../format.js";
import type { Loaded } from "../hooks.js";
import { reworded } from "../wording.js";

interface PageProps {
  title: string;
  lead?: ComponentChildren;
  actions?: ComponentChildren;
  wide?: boolean;
  children?: ComponentChildren;
}

export function Page({ title, lead, actions, wide, children }: PageProps) {
  useEffect(() => {
    document.title = `${title.slice(0, 60)} · Cadre`;
    scrollTo(0, 0);
  }, [title]);
  return (
    <div class={wide ? "page wide" : "page"}>
      <header class="page-head">
        <div>
          <h1>{title}</h1>
          {lead && <div class="lead">{lead}</div>}
        </div>
        {actions && <div class="buttons">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

const TONES = { error: CircleX, warning: TriangleAlert, info: Info };

export function Notice(props: { tone: keyof typeof TONES; title?: string; children: ComponentChildren }) {
  const Icon = TONES[props.tone];
  return (
    <div class={`notice ${props.tone}`} role={props.tone === "error" ? "alert" : "status"}>
      <Icon />
      <div>
        {props.title && <b>{props.title}</b>}
        <p>{typeof props.children === "string" ? reworded(props.children) : props.children}</p>
      </div>
    </div>
  );
}

export function Fault({ of }: { of: { error?: string } }) {
  return of.error ? <Notice tone="error">{of.error}</Notice> : null;
}

/** Its children once the data is there. If a later read fails they stay, under the error. */
export function When<T>({ loaded, children }: { loaded: Loaded<T>; children(data: T): ComponentChildren }) {
  return (
    <>
      <Fault of={loaded} />
      {loaded.data !== undefined ? children(loaded.data) : !loaded.error && <p class="loading">Loading…</p>}
    </>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children: ComponentChildren }) {
  return (
    <div class="card empty">
      <props.icon />
      <b>{props.title}</b>
      <p>{props.children}</p>
    </div>
  );
}

export function Moment({ at }: { at: string }) {
  return (
    <time dateTime={at} title={dateTime(at)}>
      {fromNow(at)}
    </time>
  );
}

/** Pairs of a label and a figure. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(of)
        .filter(([, value]) => value !== undefined)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

// Controls with a label above them.
import type { ComponentChildren, ComponentProps } from "preact";
import { useId } from "preact/hooks";

function Labelled({ label, children }: { label: string; children(id: string): ComponentChildren }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children(id)}
    </div>
  );
}

export function LabelledInput({ label, ...input }: { label: string } & ComponentProps<"input">) {
  return <Labelled label={label}>{(id) => <input id={id} {...input} />}</Labelled>;
}

export function Choice(props: {
  label: string;
  value: string;
  among: [value: string, words: string][];
  choose(value: string): void;
}) {
  return (
    <Labelled label={props.label}>
      {(id) => (
        <select id={id} value={props.value} onChange={(event) => props.choose(event.currentTarget.value)}>
          {props.among.map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  );
}

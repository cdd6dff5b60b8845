import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { textOf } from "../hooks.js";
import { Dialog } from "./dialog.js";
import { announce } from "./messages.js";
import { Fault } from "./page.js";

/** Counts what the person does, which tells a control that they closed from one that went by itself. */
let presses = 0;
for (const event of ["pointerdown", "keydown"]) addEventListener(event, () => presses++, true);

// The second click of a double click lands on whatever the first one brought up, which nobody has read.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target as Element).closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

/**
 * The state of a control that changes something, for `Form` and `ActionButton`. It does one thing at a time.
 * No error is lost: if the control goes before the person has acted on its error, the page shows it.
 */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const control = useRef({ working: false, gone: false, error: "", presses }).current;
  useLayoutEffect(
    () => () => {
      control.gone = true;
      if (control.error && control.presses === presses) announce(control.error, "error");
    },
    [],
  );
  async function run(work: () => unknown): Promise<void> {
    if (control.working) return;
    Object.assign(control, { working: true, error: "" });
    setState({ busy: true });
    try {
      await work();
    } catch (error) {
      Object.assign(control, { error: textOf(error), presses });
      if (control.gone) announce(control.error, "error");
    }
    control.working = false;
    setState({ busy: false, error: control.error });
  }
  return { ...state, run };
}

interface ActionButtonProps {
  /** What it throws is shown beside the button. */
  act(): unknown;
  /** Says what will happen, in a dialog that the person must confirm. */
  confirm?: string;
  class?: string;
  /** Its name for screen readers, where its text is not enough. */
  label?: string;
  disabled?: boolean;
  children: ComponentChildren;
}

export function ActionButton({ act, confirm, label, children, ...button }: ActionButtonProps) {
  const action = useAction();
  const [asking, setAsking] = useState(false);
  function go() {
    setAsking(false);
    void action.run(act);
  }
  return (
    <>
      <button
        {...button}
        type="button"
        aria-label={label}
        aria-busy={action.busy}
        onClick={confirm ? () => setAsking(true) : go}
      >
        {children}
      </button>
      <Fault of={action} />
      {asking && (
        <Dialog title="Are you sure?" onClose={() => setAsking(false)}>
          <div class="stack">
            <p>{confirm}</p>
            <div class="buttons">
              <button type="button" class="danger" onClick={go}>
                {children}
              </button>
              <button type="button" onClick={() => setAsking(false)}>
                Back
              </button>
            </div>
          </div>
        </Dialog>
      )}
    </>
  );
}

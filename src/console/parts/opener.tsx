import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Dialog } from "./dialog.js";

interface OpenerProps {
  icon: LucideIcon;
  label: string;
  /** The dialog's heading, where the label does not say enough. */
  title?: string;
  class?: string;
  large?: boolean;
  children(close: () => void): ComponentChildren;
}

/** A button, and the dialog that it opens. */
export function Opener({ icon: Icon, label, title = label, class: css, large, children }: OpenerProps) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <button type="button" class={css} onClick={() => setOpen(true)}>
        <Icon /> {label}
      </button>
      {open && (
        <Dialog large={large} title={title} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}

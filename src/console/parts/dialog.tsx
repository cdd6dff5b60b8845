import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

interface DialogProps {
  title: string;
  onClose(): void;
  large?: boolean;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

/** Open while it is rendered. The browser keeps the focus inside, and Escape closes it. */
export function Dialog({ title, onClose, large, tools, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input, select, textarea")?.focus();
    // The browser gives the focus back when a dialog closes, but not when it is removed.
    return () => queueMicrotask(() => opener?.focus());
  }, []);
  return (
    <dialog ref={dialog} class={large ? "large" : undefined} aria-labelledby={id} onClose={onClose}>
      <header>
        <h2 id={id}>{title}</h2>
        {tools}
        <button type="button" class="quiet" aria-label="Close" onClick={() => dialog.current?.close()}>
          <X />
        </button>
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}

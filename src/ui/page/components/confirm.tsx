import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./button.js";

interface ConfirmProps {
  title: string;
  /** The words on the button that goes ahead. */
  action: string;
  onConfirm: () => void;
  /** Called for either answer. */
  onClose: () => void;
  children: ComponentChildren;
}

/** Asks before something that cannot be undone. It is open for as long as it is rendered. */
export function ConfirmDialog({ title, action, onConfirm, onClose, children }: ConfirmProps): VNode {
  const [dialog, id] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const confirm = (): void => {
    dialog.current?.close();
    onConfirm();
  };
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <div class="stack">
        <h2 id={id}>{title}</h2>
        {children}
        <div class="row apart">
          <Button onClick={() => dialog.current?.close()}>Cancel</Button>
          <Button look="danger" onClick={confirm}>
            {action}
          </Button>
        </div>
      </div>
    </dialog>
  );
}

import type { ComponentChildren, VNode } from "preact";
import { Icon, type IconName } from "./icon.js";

interface ScreenProps {
  title: string;
  /** What the screen is for, in a sentence or two. */
  lead?: ComponentChildren;
  /** Buttons, to the right of the title. */
  actions?: ComponentChildren;
  /** For a form, whose lines would otherwise be too long to read. */
  narrow?: boolean;
  children: ComponentChildren;
}

export function Screen({ title, lead, actions, narrow, children }: ScreenProps): VNode {
  return (
    <div class={narrow ? "screen narrow stack" : "screen stack"}>
      <header>
        <div>
          <h1>{title}</h1>
          {lead && <p class="lead">{lead}</p>}
        </div>
        {actions && <div class="row actions">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface EmptyProps {
  icon: IconName;
  title: string;
  /** The button that leads on. */
  action?: ComponentChildren;
  children: ComponentChildren;
}

/** Says why there is nothing to show, and what to do about it. */
export function EmptyState({ icon, title, action, children }: EmptyProps): VNode {
  return (
    <div class="card empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
      {action}
    </div>
  );
}

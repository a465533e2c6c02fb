import type { ButtonHTMLAttributes, ComponentChildren, VNode } from "preact";
import { Icon, type IconName } from "./icon.js";

interface Look {
  /** A screen has one primary button, for its next step. */
  look?: "primary" | "quiet" | "danger";
  icon?: IconName;
  children?: ComponentChildren;
}

export function Button({ look, icon, children, ...rest }: Look & ButtonHTMLAttributes<HTMLButtonElement>): VNode {
  return (
    <button type="button" class={`button ${look ?? ""}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function LinkButton({ look, icon, children, ...rest }: Look & { href: string; download?: boolean }): VNode {
  return (
    <a class={`button ${look ?? ""}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </a>
  );
}

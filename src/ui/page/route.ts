/** The screen in view is named by the fragment of the address, so that a reload and the Back button keep it. */
import { signal } from "@preact/signals";

export type ScreenName =
  "open" | "understand" | "train" | "steer" | "rebalance" | "fill" | "complete" | "judge" | "take";

export const route = signal(location.hash.slice(1));
addEventListener("hashchange", () => {
  route.value = location.hash.slice(1);
});

export const linkTo = (screen: ScreenName): string => `#${screen}`;

export function goTo(screen: ScreenName): void {
  location.hash = screen;
}

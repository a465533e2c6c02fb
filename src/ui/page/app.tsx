import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import "./app.css";
import { Icon, type IconName } from "./components/icon.js";
import { Screen } from "./components/screen.js";
import logo from "./logo.svg";
import { linkTo, route, type ScreenName } from "./route.js";
import { Complete } from "./screens/complete.js";
import { Fill } from "./screens/fill.js";
import { Rebalance } from "./screens/rebalance.js";
import { Steer } from "./screens/steer.js";
import { details, source } from "./store.js";

interface Entry {
  name: ScreenName;
  title: string;
  icon: IconName;
  View?: () => VNode;
}

const GROUPS: Record<string, Entry[]> = {
  Prepare: [
    { name: "open", title: "Open", icon: "open" },
    { name: "understand", title: "Understand", icon: "table" },
    { name: "train", title: "Train", icon: "train" },
  ],
  Generate: [
    { name: "steer", title: "Steer", icon: "steer", View: Steer },
    { name: "rebalance", title: "Rebalance", icon: "balance", View: Rebalance },
    { name: "fill", title: "Fill in", icon: "fill", View: Fill },
    { name: "complete", title: "Complete", icon: "complete", View: Complete },
  ],
  Finish: [
    { name: "judge", title: "Judge", icon: "shield" },
    { name: "take", title: "Take away", icon: "download" },
  ],
};
const ENTRIES = Object.values(GROUPS).flat();

export function App(): VNode {
  const main = useRef<HTMLElement>(null);
  const { name, title, View } = ENTRIES.find((entry) => entry.name === route.value) ?? ENTRIES[0];
  useEffect(() => {
    document.title = `${title} · relddpm`;
    main.current?.focus();
  }, [title]);
  return (
    <div class="app">
      <header class="sidebar">
        <div class="brand">
          <img src={logo} alt="" width={28} height={28} /> relddpm
        </div>
        <nav aria-label="Steps">
          {Object.entries(GROUPS).map(([group, entries]) => (
            <div key={group}>
              <p class="aside">{group}</p>
              <ul>
                {entries.map((entry) => (
                  <li key={entry.name}>
                    <a href={linkTo(entry.name)} aria-current={entry.name === name ? "page" : undefined}>
                      <Icon name={entry.icon} /> {entry.title}
                    </a>
                  </li>
                ))}
              </ul>
            </div>
          ))}
        </nav>
      </header>
      <main ref={main} tabIndex={-1}>
        {View && details.value ? <View key={source.value?.id} /> : <Screen title={title}>{null}</Screen>}
      </main>
    </div>
  );
}

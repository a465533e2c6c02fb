import { render } from "preact";
import "./style.css";
import { App } from "./app.js";
import { acceptDrops } from "./opening.js";
import { followServer } from "./store.js";

followServer();
acceptDrops();
render(<App />, document.getElementById("app") as HTMLElement);

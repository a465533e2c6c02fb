import { render } from "preact";
import "./style.css";
import { App } from "./app.js";
import { acceptDrops } from "./opening.js";
import { connect } from "./store.js";

connect();
acceptDrops();
render(<App />, document.getElementById("app") as HTMLElement);

import { render } from "preact";
import "./style.css";
import { App } from "./app.js";
import { connect } from "./store.js";

connect();
render(<App />, document.getElementById("app") as HTMLElement);

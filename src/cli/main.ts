#!/usr/bin/env node
import { OVERVIEW } from "./overview.js";

// Loading the parser and the commands takes longer than starting Node, so the overview does without them.
if (["--help", "-h"].includes(process.argv.slice(2).join(" "))) console.log(OVERVIEW.trimEnd());
// The Python package starts this one. It is not for people, so no help lists it.
else if (process.argv[2] === "bridge") await import("./bridge.js");
else await import("./program.js");

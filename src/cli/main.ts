#!/usr/bin/env node
import { OVERVIEW } from "./overview.js";

// Loading the parser and the commands takes longer than starting Node, so the overview does without them.
if (["--help", "-h"].includes(process.argv.slice(2).join(" "))) console.log(OVERVIEW.trimEnd());
else await import("./program.js");

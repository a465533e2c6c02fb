/** MySQL and MariaDB servers. The driver is loaded by the first connection. */
import type { Engine } from "../engine.js";
import { MYSQL_DIALECT } from "./dialect.js";
import { openMysqlSource } from "./source.js";
import { openMysqlTarget } from "./target.js";

export const MYSQL: Engine = { ...MYSQL_DIALECT, openSource: openMysqlSource, openTarget: openMysqlTarget };

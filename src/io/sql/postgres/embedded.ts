/**
 * PostgreSQL without a server: PGlite, in memory, in a process of its own that the pg package talks to as to a server.
 * Node's permission model keeps that process from starting programs and from all files but PGlite's own. PGlite opens
 * sockets with the package ws, which is not among them. The process evaluates no code from text, and has no environment
 * variables.
 */
import { type ChildProcess, spawn } from "node:child_process";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { dirname, join } from "node:path";
import { Duplex } from "node:stream";
import pg from "pg";
import { RelddpmError } from "../../../base/error.js";
import type { Run } from "../../../base/run.js";
import { counted } from "../../../base/text.js";
import { EXTENSIONS } from "../catalogue.js";

/** The extensions that can be created: those that PGlite ships and that give types, operators or defaults. */
export const EMBEDDED_EXTENSIONS: readonly string[] = [
  ...EXTENSIONS,
  ...["bloom", "cube", "earthdistance", "fuzzystrmatch", "intarray", "isn", "lo", "moddatetime", "seg", "tablefunc"],
];

interface Setup {
  /** Where PGlite's files are. */
  readonly folder: string;
  readonly extensions: readonly string[];
  /** How long the statements of one connection may take together. */
  readonly seconds: number;
  /** The most bytes in the answer to one statement. */
  readonly bytes: number;
}

/** The process's main function. It is passed as source text, so it can use only its arguments and Node's globals. */
async function serve({ folder, extensions, seconds, bytes: most }: Setup, load: NodeJS.Require): Promise<void> {
  const { readSync, writeSync }: typeof import("node:fs") = load("node:fs");
  const { createContext, Script }: typeof import("node:vm") = load("node:vm");
  const { PGlite, protocol }: typeof import("@electric-sql/pglite") = load(`${folder}/index.cjs`);
  const modules = extensions.map((name) => load(`${folder}/contrib/${name.replace("-", "_")}.cjs`));
  const database = await PGlite.create({
    extensions: Object.assign({}, ...modules),
    initDbStartParams: ["--no-sync"],
    // "-O" would let the owner of the system's tables alter them.
    startParams: PGlite.defaultStartParams.filter((flag) => flag !== "-O"),
    postgresqlconf: ["shared_buffers = 16MB", "wal_level = minimal", "max_wal_senders = 0", "max_wal_size = 32MB"],
  });

  const receive = (length: number): Buffer => {
    const bytes = Buffer.allocUnsafe(length);
    for (let at = 0, count = 0; at < length; at += count) {
      count = readSync(0, bytes, at, length - at, null);
      if (count === 0) process.exit();
    }
    return bytes;
  };
  const send = (...parts: Uint8Array[]): void => {
    for (const part of parts) for (let at = 0; at < part.length; ) at += writeSync(1, part, at);
  };
  // A script's timeout also interrupts WebAssembly, and works even if the parent process has been killed.
  const [script, context] = [new Script("work()"), createContext()];
  let left = 0;
  const execute = async (...messages: Uint8Array[]): Promise<Buffer[]> => {
    const answer: Buffer[] = [];
    let length = 0;
    const onRawData = (bytes: Uint8Array): void => {
      length += bytes.length;
      if (length > most) process.exit(125);
      answer.push(Buffer.from(bytes));
    };
    context.work = () => database.execProtocolRawStream(Buffer.concat(messages), { syncToFs: false, onRawData });
    const start = performance.now();
    try {
      await script.runInContext(context, { timeout: Math.max(1, Math.ceil(left)) });
    } catch {
      process.exit(performance.now() - start >= left - 10 ? 124 : 1);
    }
    left -= performance.now() - start;
    return answer;
  };

  // Messages of PostgreSQL's protocol: AuthenticationOk with ReadyForQuery, and CopyInResponse.
  const [welcome, copyIn] = ["5200000008000000005a0000000549", "4700000007000000"].map((hex) =>
    Buffer.from(hex, "hex"),
  );
  const { query, copyDone } = protocol.serialize;
  for (;;) {
    receive(receive(4).readInt32BE() - 4);
    left = 1000 * seconds;
    send(welcome);
    // PGlite cannot wait for input, so it is given a request whole: up to a Query, a Sync, or the end of a COPY.
    for (const request: Uint8Array[] = []; ; ) {
      const head = receive(5);
      const [type, body] = [head.toString("latin1", 0, 1), receive(head.readInt32BE(1) - 4)];
      if (type === "X") break;
      if (type === "f") request.push(copyDone());
      else request.push(head, body);
      if (type === "Q" && /^COPY [^\0]* FROM STDIN\0$/.test(body.toString())) send(copyIn);
      else if ("QS".includes(type)) send(...(await execute(...request.splice(0))));
      else if ("cf".includes(type)) {
        const answer = Buffer.concat(await execute(...request.splice(0)));
        send(answer.subarray(answer[0] === copyIn[0] ? 1 + answer.readInt32BE(1) : 0));
      }
    }
    await execute(query("ROLLBACK"));
  }
}

/** It takes one connection at a time. */
export class EmbeddedPostgres {
  readonly #child: ChildProcess;
  /** The open connection's stream. */
  #stream?: Duplex;
  /** Why the process has ended. */
  #failure?: Error;
  readonly #kill = (): void => void this.#child.kill("SIGKILL");

  /** `isBrief` says that there is little work, for which optimising PGlite's code would take longer than it saves. */
  constructor({ isBrief, ...rest }: Omit<Setup, "folder"> & { readonly isBrief: boolean }) {
    const folder = dirname(createRequire(import.meta.url).resolve("@electric-sql/pglite"));
    const flags = [
      process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission",
      `--allow-fs-read=${join(dirname(folder), "*")}`,
      "--disallow-code-generation-from-strings",
      ...(isBrief ? ["--liftoff-only"] : []),
    ];
    const main = `(${serve})(${JSON.stringify({ folder, ...rest })}, require)`;
    this.#child = spawn(process.execPath, [...flags, "-e", main], {
      stdio: ["pipe", "pipe", "ignore"],
      env: {},
      cwd: folder,
    });
    // A process that is busy would not notice that this one has ended.
    process.on("exit", this.#kill);
    this.#child.stdin?.on("error", () => undefined);
    this.#child.stdout?.on("data", (bytes: Buffer) => this.#stream?.push(bytes));
    this.#child.on("error", (error) => this.stop(error));
    this.#child.on("close", (status) => {
      const fates = new Map([
        [124, `was stopped after ${counted(Math.round(rest.seconds), "second")}`],
        [125, `was stopped at an answer of ${Math.round(rest.bytes / 2 ** 20)} MB`],
      ]);
      const fate = fates.get(status ?? 0) ?? "ended unexpectedly";
      this.stop(new Error(`the embedded PostgreSQL ${fate}`));
    });
  }

  get isRunning(): boolean {
    return this.#failure === undefined;
  }

  /** Without a connection, the process does not keep this one alive. It ends when this one does. */
  #attach(stream: Duplex | undefined): void {
    this.#stream = stream;
    for (const handle of [this.#child, this.#child.stdin as Socket, this.#child.stdout as Socket])
      handle[stream ? "ref" : "unref"]();
  }

  /** A connection that is closed in the middle of a statement stops the process. */
  async connect(run: Run): Promise<pg.Client> {
    await run.pause();
    if (this.#failure) throw this.#failure;
    const abort = (): void => this.stop(new RelddpmError("aborted", "the job was aborted"));
    run.signal?.addEventListener("abort", abort);
    const stream: Duplex = new Duplex({
      read: () => undefined,
      write: (bytes, _, done) => this.#child.stdin?.write(bytes, () => done()),
      final: (done) => {
        this.#attach(undefined);
        done();
        stream.destroy();
      },
      destroy: (error, done) => {
        run.signal?.removeEventListener("abort", abort);
        if (this.#stream === stream) this.stop();
        done(error);
      },
    });
    this.#attach(stream);
    const asSocket = { setNoDelay: () => stream, connect: () => process.nextTick(() => stream.emit("connect")) };
    const client = new pg.Client({ user: "postgres", ssl: false, stream: () => Object.assign(stream, asSocket) });
    await client.on("error", () => undefined).connect();
    return client;
  }

  stop(failure = new Error("the embedded PostgreSQL was stopped")): void {
    const stream = this.#stream;
    this.#failure ??= failure;
    this.#stream = undefined;
    this.#kill();
    process.off("exit", this.#kill);
    stream?.destroy(failure);
  }
}

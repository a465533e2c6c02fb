/** A throwaway Redis server that keeps nothing on disk. `REDIS_SERVER` names its program, if that is not on the path. */
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { freePort } from "../support.js";

const PROGRAM = process.env.REDIS_SERVER ?? "redis-server";

/** Under CI the tests run regardless, and fail. */
export const skipsRedis = spawnSync(PROGRAM, ["--version"]).status !== 0 && !process.env.CI;
if (skipsRedis) console.warn("redis-server was not found, so the cluster's tests are skipped");

export const PASSWORD = "s3cr3t-Pw";

export class RedisServer {
  #process: ChildProcess | undefined;

  private constructor(
    readonly port: number,
    private readonly flags: readonly string[],
  ) {}

  static async start(flags: readonly string[] = []): Promise<RedisServer> {
    const server = new RedisServer(await freePort(), flags);
    await server.start();
    return server;
  }

  get url(): string {
    return `redis://:${PASSWORD}@127.0.0.1:${this.port}`;
  }

  async start(): Promise<void> {
    const flags = ["--bind", "127.0.0.1", "--port", `${this.port}`, "--save", "", "--requirepass", PASSWORD];
    const server = spawn(PROGRAM, [...flags, ...this.flags], { cwd: tmpdir(), stdio: ["ignore", "pipe", "ignore"] });
    this.#process = server;
    await new Promise<void>((resolve, reject) => {
      const fail = (): void => reject(new Error("Redis did not start; install redis-server, or set REDIS_SERVER"));
      server.once("error", fail).once("exit", fail);
      server.stdout.on("data", (text) => /ready to accept/i.test(text) && resolve());
    });
  }

  /** It keeps its connections, and answers nothing. */
  freeze(): void {
    this.#process?.kill("SIGSTOP");
  }

  async stop(): Promise<void> {
    const server = this.#process;
    this.#process = undefined;
    if (server?.kill("SIGKILL")) await once(server, "exit");
  }
}

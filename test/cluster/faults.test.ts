import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { QUEUE_NAME, writeMessage } from "../../src/cluster/message.js";
import { type Model, read, type SampleSummary, worker } from "../../src/index.js";
import { outcomeOf, start } from "../cli/support.js";
import { membersModel } from "../scale/models.js";
import { failure, scratchFolder, sharedFolder } from "../support.js";
import { PASSWORD, skipsRedis } from "./redis-server.js";
import { filesIn, finished, partsIn, startCluster, until } from "./support.js";

/** Enough rows for a fault to strike in the middle of a part. */
const LONG = { rows: 24_000, seed: 3 };
const SHORT = { rows: 10, seed: 3 };

const isWriting = (folder: string): boolean => filesIn(folder).some((path) => /run-\w+\/.*\.tmp\/.*\.tmp$/.test(path));
const requestIn = (folder: string): string | undefined => filesIn(folder).find((path) => path.endsWith("/request"));

describe.skipIf(skipsRedis)("a cluster's faults", () => {
  const folder = sharedFolder();
  let model: Model;
  let expected: string;
  beforeAll(async () => {
    model = await membersModel();
    await model.save(join(folder, "members.relddpm"));
    await model.sample({ ...LONG, threads: 1, output: join(folder, "expected.csv") });
    expected = readFileSync(join(folder, "expected.csv"), "utf8");
  });

  test("a worker that is killed in the middle of a part leaves no trace", async () => {
    const { queue, shared, startWorker } = await startCluster();
    const first = await startWorker({ stallTime: "1s" });
    const output = join(shared, "out.parquet");
    const sampling = model.sample({ ...LONG, parts: 2, queue, output });
    await until(() => isWriting(output));
    first.process.kill("SIGKILL");
    await first.outcome;
    expect(partsIn(output)).not.toContain("part-00002.parquet");
    await startWorker({ stallTime: "1s" });
    const { parts } = await sampling;
    expect(filesIn(shared)).toEqual(
      ["", "/manifest.json", "/part-00001.parquet", "/part-00002.parquet"].map((name) => `out.parquet${name}`),
    );
    const tables = await Promise.all(parts.map(({ file }) => read(join(output, file))));
    const lines = tables.flatMap((table) => table.toObjects().map((row) => `${Object.values(row)}\n`));
    expect(`${tables[0].columnNames}\n${lines.join("")}`).toBe(expected);
  });

  test("a worker that only seemed dead delivers nothing twice", async () => {
    const { queue, shared, startWorker } = await startCluster();
    const slow = await startWorker({ stallTime: "1s" });
    const output = join(shared, "out");
    const sampling = model.sample({ ...LONG, parts: 2, queue, output });
    await until(() => isWriting(output));
    slow.process.kill("SIGSTOP");
    await startWorker({ stallTime: "1s" });
    await sampling;
    slow.process.kill("SIGCONT");
    await until(() => slow.log().includes("the worker goes on"));
    expect(finished(output)).toBe(expected);
  });

  test("a worker that is interrupted hands its part back at once", async () => {
    const { queue, shared, startWorker } = await startCluster();
    const first = await startWorker({ stallTime: "1h" });
    const output = join(shared, "out");
    const sampling = model.sample({ ...LONG, parts: 1, queue, output });
    await until(() => isWriting(output));
    first.process.kill("SIGINT");
    expect(await first.outcome).toMatchObject({ status: 130 });
    await startWorker({ stallTime: "1h" });
    await sampling;
    expect(finished(output)).toBe(expected);
  });

  test("the work outlives a Redis that restarts empty, and a submitter that is killed", async () => {
    const { redis, queue, shared, startWorker } = await startCluster();
    const { log } = await startWorker();
    const output = join(shared, "out");
    const submitter = start(
      folder,
      `sample members.relddpm -n ${LONG.rows} --seed 3 --parts 6 -o ${output} --queue ${queue}`,
    );
    const outcome = outcomeOf(submitter);
    await until(() => isWriting(output));
    await redis.stop();
    await redis.start();
    await until(() => partsIn(output).length >= 2);
    submitter.kill("SIGKILL");
    await outcome;
    expect(existsSync(join(output, "manifest.json"))).toBe(false);

    const summaries: SampleSummary[] = [];
    await model.sample({ rows: LONG.rows, parts: 6, queue, output, onSummary: (summary) => summaries.push(summary) });
    expect(summaries[0].seed).toBe(3);
    expect(summaries[0].reusedParts).toBeGreaterThanOrEqual(2);
    expect(finished(output)).toBe(expected);
    await until(() => log().includes("part 6 of 6"));
    expect(log().match(/^Finished/gm)).toHaveLength(6);
  });

  test("a Redis that refuses, hangs or is gone gives one error without the password", async () => {
    const { redis, queue, shared } = await startCluster();
    const submit = (url: string): Promise<unknown> =>
      model.sample({ ...SHORT, queue: url, queueTimeout: 0.5, output: join(shared, "out") });
    const expectRefusal = async (call: Promise<unknown>, message: RegExp): Promise<void> => {
      const error = await call.catch((caught) => caught);
      expect(error).toMatchObject(failure("queue_failed", message));
      expect(`${error.stack} ${error.cause}`).not.toContain(PASSWORD);
      expect(filesIn(shared)).toEqual([]);
    };
    await expectRefusal(submit(queue.replace(PASSWORD, `${PASSWORD}2`)), /check the user and the password/);
    await expectRefusal(submit(queue.replace(`:${PASSWORD}@`, "")), /check the user and the password/);
    await expectRefusal(submit(`${queue}/99`), /check the number/);

    for (const strike of [() => redis.freeze(), () => redis.stop()]) {
      const waiting = submit(queue);
      await until(() => requestIn(shared));
      await strike();
      await expectRefusal(waiting, /Redis server at 127.0.0.1:\d+: .*that the server runs/);
      await expectRefusal(submit(queue), /does not answer|ECONNREFUSED/);
      await redis.stop();
      await redis.start();
    }
    await redis.stop();
    await expectRefusal(worker({ queue, folder: shared }), /ECONNREFUSED/);
  });

  test("a full disk is retried and then reported, a job that always fails is reported, and the worker goes on", async () => {
    const { queue, shared, startWorker } = await startCluster();
    // No file of this worker can grow beyond 20 KB.
    const { log } = await startWorker({ limits: "-f 20" });
    const output = join(shared, "out");
    await expect(model.sample({ rows: 2000, queue, output })).rejects.toMatchObject(
      failure(
        "cannot_write",
        /^part 1 of 1 failed on a worker: cannot write ".*out.part-00001.csv": it would be larger/,
      ),
    );
    expect(log().match(/a job failed/g)).toHaveLength(3);
    expect(filesIn(shared)).toEqual([]);

    await expect(model.sample({ ...SHORT, rule: "length(email) > 500", queue, output })).rejects.toMatchObject(
      failure("unsatisfiable", /^part 1 of 1 failed on a worker: the rule/),
    );
    expect(log().match(/a job failed/g)).toHaveLength(4);
    expect(filesIn(shared)).toEqual([]);

    const stop = new AbortController();
    const aborted = model.sample({
      rows: 1e6,
      where: "age = 20 + visits",
      guidance: 0,
      queue,
      output,
      signal: stop.signal,
    });
    await until(() => isWriting(output));
    stop.abort();
    await expect(aborted).rejects.toMatchObject({ code: "aborted" });
    expect(filesIn(shared)).toEqual([]);
    expect(await model.sample({ ...SHORT, queue, output })).toMatchObject({ rows: 10 });
  });

  test("a message that is malformed or leads out of the worker's folder fails, and touches nothing", async () => {
    const { queue: url, shared, startWorker } = await startCluster();
    const [inside, outside] = [join(shared, "served"), join(shared, "served-not")];
    for (const each of [inside, outside]) mkdirSync(each);
    const stop = new AbortController();
    const waiting = model.sample({ ...SHORT, queue: url, output: join(scratchFolder(), "out"), signal: stop.signal });
    const client = new Redis(url);
    const queue = new Queue(QUEUE_NAME, { connection: client });
    onTestFinished(() => queue.close().then(() => client.disconnect()));
    await until(() => queue.getWaitingCount());
    const [{ data: real }] = await queue.getWaiting();
    const home = dirname(dirname(real.folder));
    const copyInto = (place: string): string => {
      cpSync(home, place, { recursive: true });
      return join(place, relative(home, real.folder));
    };
    const [foreign, own, linked, changed] = [
      outside,
      ...["own", "linked", "changed"].map((name) => join(inside, name)),
    ].map(copyInto);
    stop.abort();
    await waiting.catch(() => undefined);
    symlinkSync(outside, join(inside, "link"));
    rmSync(join(linked, "request"));
    symlinkSync(join(foreign, "request"), join(linked, "request"));
    writeFileSync(
      join(changed, "request"),
      readFileSync(join(own, "request"), "latin1").replace(".csv", ".tsv"),
      "latin1",
    );

    const OUTSIDE = /no job inside the worker's folder/;
    const cases: [unknown, RegExp][] = [
      ["to become no JSON", /malformed/],
      [{}, /malformed/],
      [{ ...real, task: -1 }, /malformed \(at task/],
      [{ ...real, output: "elsewhere.csv" }, /malformed/],
      [{ ...real, version: 2 }, /version 2.*install the same release/],
      [{ ...real, release: "99.0.0" }, /"99.0.0".*install the same release/],
      [writeMessage(foreign, 0), OUTSIDE],
      [writeMessage(relative(inside, foreign), 0), OUTSIDE],
      [writeMessage(join("link", relative(outside, foreign)), 0), OUTSIDE],
      [writeMessage("own\0", 0), OUTSIDE],
      [writeMessage(".", 0), OUTSIDE],
      [writeMessage(own, 7), /task 8 of 1/],
      [writeMessage(linked, 0), /damaged or was changed/],
      [writeMessage(changed, 0), /damaged or was changed/],
    ];
    const before = filesIn(shared);
    const jobs = await queue.addBulk(cases.map(([data]) => ({ name: "task", data })));
    await client.hset(queue.toKey(`${jobs[0].id}`), "data", "{");
    await startWorker({ folder: inside });
    await until(async () => (await queue.getFailedCount()) === cases.length);
    for (const [i, { id }] of jobs.entries())
      expect(await client.hget(queue.toKey(`${id}`), "failedReason")).toMatch(cases[i][1]);
    expect(filesIn(shared)).toEqual(before);

    await expect(model.sample({ ...SHORT, queue: url, output: join(shared, "out") })).rejects.toMatchObject(
      failure("cannot_read", OUTSIDE),
    );
    expect(filesIn(shared)).toEqual(before);
    expect(await model.sample({ ...SHORT, queue: url, output: join(inside, "out") })).toMatchObject({ rows: 10 });
  });
});

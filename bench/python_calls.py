"""The time of a call from Python, against the library's own on a table that is in memory already.

Usage: python bench/python_calls.py DATA [ROWS=5000] [STEPS=200] [REPEATS=3]

DATA holds tables/adult_train.csv. The two sides take turns, each in a process that has made the same call once before.
It prints medians of wall time, and of the CPU time of all processes involved. It needs psutil.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

ROOT = Path(__file__).resolve().parents[1]
os.environ["RELDDPM"] = str(ROOT / "dist/cli/main.js")
sys.path.insert(0, str(ROOT / "python/src"))

import relddpm  # noqa: E402

LIBRARY = """
import { createInterface } from "node:readline";
const { evaluate, fit, impute, oversample, read } = await import(process.argv[2]);
const { steps, threads } = JSON.parse(process.argv[3]);
const [table, holed, other] = [await read("table.parquet"), await read("holed.parquet"), await read("other.parquet")];
const [running, training] = [{ seed: 0, threads }, { seed: 0, threads, preset: "fast", steps }];
let model;
const calls = {
  fit: async () => (model = await fit(table, training)),
  "sample 1,000": () => model.sample({ ...running, rows: 1000 }),
  "sample 20,000": () => model.sample({ ...running, rows: 20000 }),
  oversample: () => oversample(table, { ...training, label: "label" }),
  impute: () => impute(holed, { ...running, model, bestGuess: true }),
  evaluate: () => evaluate(table, other, { ...running, html: "report.html" }),
};
for await (const name of createInterface({ input: process.stdin })) {
  await calls[name]();
  console.log("done");
}
"""


def measure(work: Callable[[], object]) -> tuple[float, float]:
    def cpu() -> float:
        children = psutil.Process().children(recursive=True)
        return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)

    used, started = cpu(), time.perf_counter()
    work()
    return time.perf_counter() - started, cpu() - used


def main(data: str, rows: int = 5000, steps: int = 200, repeats: int = 3) -> None:
    warnings.simplefilter("ignore", relddpm.RelddpmWarning)
    adult = pd.read_csv(Path(data) / "tables/adult_train.csv")
    table, other = adult.iloc[:rows], adult.iloc[-rows:].reset_index(drop=True)
    holed = other.iloc[: rows // 5].mask(np.random.default_rng(0).random((rows // 5, adult.shape[1])) < 0.1)
    X, y = table.drop(columns="label"), table["label"]
    threads = int(os.environ.get("OMP_NUM_THREADS", os.cpu_count() or 1))
    training = {"preset": "fast", "steps": steps, "threads": threads, "quiet": True}
    running = {"seed": 0, "threads": threads, "quiet": True}
    imputer = relddpm.Imputer(**training, random_state=0).fit(table)
    calls: dict[str, Callable[[], object]] = {
        "fit": lambda: relddpm.fit(table, **training, seed=0),
        "sample 1,000": lambda: imputer.model_.sample(1000, **running),
        "sample 20,000": lambda: imputer.model_.sample(20000, **running),
        "oversample": lambda: relddpm.Oversampler(**training, random_state=0).fit_resample(X, y),
        "impute": lambda: imputer.transform(holed),
        "evaluate": lambda: relddpm.evaluate(table, other, **running),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in {"table": table, "holed": holed, "other": other}.items():
            frame.to_parquet(Path(folder) / f"{name}.parquet")
        script = Path(folder) / "library.mjs"
        script.write_text(LIBRARY)
        words = [
            "node",
            str(script),
            (ROOT / "dist/index.js").as_uri(),
            json.dumps({"steps": steps, "threads": threads}),
        ]
        with subprocess.Popen(words, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

            def in_library(name: str) -> None:
                print(name, file=node.stdin, flush=True)
                assert node.stdout and node.stdout.readline() == "done\n"

            print("| Call | Library, s | Python, s | Ratio | Library, CPU s | Python, CPU s | Ratio |")
            for name, in_python in calls.items():
                turns = [(measure(lambda: in_library(name)), measure(in_python)) for _ in range(repeats + 1)][1:]
                cells = []
                for clock in (0, 1):
                    own, through = (statistics.median(turn[side][clock] for turn in turns) for side in (0, 1))
                    cells += [f"{own:.2f}", f"{through:.2f}", f"{through / own:.2f}"]
                print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))

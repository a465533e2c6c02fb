"""Checks that pandas and Arrow read back the types that they wrote: python bench/round_trip.py [FOLDER].

Each frame of pandas_frames.py is saved as Parquet, and then copied and synthesized. A copy must also have equal values.
FOLDER keeps the files. It needs a build, pandas and pyarrow. The status is 1 if anything differs.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas_frames import frames

ROWS = 300
LIBRARY = (Path(__file__).resolve().parent.parent / "dist" / "index.js").as_uri()
# Types do not depend on how long a model trains.
PROGRAM = f"""
import {{ fit, loadModel, write }} from {json.dumps(LIBRARY)};
for (const stem of process.argv.slice(1)) {{
  const options = {{ seed: 1, threads: 1 }};
  await write(`${{stem}}.parquet`, `${{stem}}.copy.parquet`);
  await fit(`${{stem}}.parquet`, {{ ...options, preset: "fast", steps: 10, output: `${{stem}}.relddpm` }});
  const model = await loadModel(`${{stem}}.relddpm`);
  await model.sample({{ ...options, rows: {ROWS + 50}, output: `${{stem}}.synthetic.parquet`, onWarning: console.warn }});
}}
"""


def pandas_types(path: Path) -> dict[str, object]:
    """The types of the columns, the index and the column names. A categorical type includes its categories."""
    frame = pd.read_parquet(path)
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    return {
        **{repr(name): dtype for name, dtype in frame.dtypes.items()},
        "the index": [type(frame.index), getattr(frame.index, "start", None), [(each.name, each.dtype) for each in levels]],
        "the names": [type(frame.columns), frame.columns.dtype],
    }


def arrow_types(path: Path) -> dict[str, object]:
    table = pq.read_table(path)
    table.validate(full=True)
    return {field.name: (field.type, field.nullable) for field in table.schema}


def arrow_values(path: Path) -> dict[str, object]:
    table = pq.read_table(path)
    return {name: table[name].combine_chunks() for name in table.column_names}


def differences(before: dict[str, object], after: dict[str, object]) -> list[str]:
    names = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    return [f"{name}: {str(before.get(name))[:200]} became {str(after.get(name))[:200]}" for name in names]


def main(folder: Path) -> int:
    tables = frames(ROWS, seed=1)
    for name, frame in tables.items():
        frame.to_parquet(folder / f"{name}.parquet")
    stems = [str(folder / name) for name in tables]
    subprocess.run(["node", "--input-type=module", "-e", PROGRAM, *stems], check=True)
    print(f"pandas {pd.__version__}, pyarrow {pa.__version__}")
    faults = 0
    for name, frame in tables.items():
        readers = [arrow_types] if name == "arrow_only" else [arrow_types, pandas_types]
        checks = [("copy", arrow_values), *[(output, read) for output in ("copy", "synthetic") for read in readers]]
        found = [
            f"  {output}, {read.__name__}, {line}"
            for output, read in checks
            for line in differences(read(folder / f"{name}.parquet"), read(folder / f"{name}.{output}.parquet"))
        ]
        print(f"{name}: {frame.shape[1]} columns, {len(found)} differences", *found, sep="\n")
        faults += len(found)
    return int(faults > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))

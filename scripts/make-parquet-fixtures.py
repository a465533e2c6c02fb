"""Writes the seeded Parquet files of test/fixtures/parquet, which only pandas and Arrow can write. It needs both."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "bench"))
from pandas_frames import frames  # noqa: E402

ROWS = 12


def people(rows: int) -> pd.DataFrame:
    """Its categories and attributes hold values that no model may."""
    random = np.random.default_rng(1)
    codes = np.append(random.integers(0, 3, rows - 1), 3)
    frame = pd.DataFrame(
        {
            "level": pd.Categorical.from_codes(codes, ["low", "medium", "high", "singular", "unused"], ordered=True),
            "email": pd.Categorical([f"person{n}@clinic.test" for n in random.integers(0, 10**6, rows)]),
            "score": random.integers(0, 100, rows),
        }
    )
    frame.attrs = {"note": "confidential"}
    return frame


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    tables = frames(ROWS, seed=1)
    for name in ("numbers", "times", "text", "nested", "arrow_only"):
        tables[name].to_parquet(folder / f"{name}.parquet", write_statistics=False)
    people(60).to_parquet(folder / "people.parquet", compression="zstd")
    spark = pa.table({"word": [f"word {n}" for n in range(ROWS)], "at": tables["times"]["datetime_us"]})
    options = {"compression": "none", "store_schema": False, "write_statistics": False}
    pq.write_table(spark, folder / "spark.parquet", write_page_checksum=True, use_deprecated_int96_timestamps=True, **options)


if __name__ == "__main__":
    main(ROOT / "test" / "fixtures" / "parquet")

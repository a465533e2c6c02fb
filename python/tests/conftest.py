import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import relddpm

ROOT = Path(__file__).resolve().parents[2]
QUICK = {"preset": "fast", "steps": 1, "find_rules": False}

os.environ["RELDDPM"] = str(ROOT / "dist/cli/main.js")
os.environ["PYTHONPATH"] = str(ROOT / "python/src")
os.environ["OMP_NUM_THREADS"] = "1"


def people(rows=120, seed=0):
    """A made-up frame in which `height` follows from `size`."""
    random = np.random.default_rng(seed)
    size = random.integers(0, 3, rows)
    return pd.DataFrame(
        {
            "size": pd.Categorical.from_codes(size, ["small", "medium", "large", "unused"], ordered=True),
            "height": (100 + 40 * size + random.normal(0, 2, rows)).round(1).astype("float32"),
            "visits": pd.array(np.where(random.random(rows) < 0.1, None, random.integers(0, 9, rows)), "Int16"),
            "colour": random.choice(["red", "green"], rows),
        }
    )


@pytest.fixture(scope="session")
def model():
    return relddpm.fit(people(), **QUICK, seed=1)

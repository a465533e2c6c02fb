"""Fills a table with one of scikit-learn's imputers, for imputation.mjs: METHOD INPUT OUTPUT KINDS.

KINDS has a 1 for each column of numbers. Numbers are standardised; a category is one-hot, and its largest entry wins.
"""
import sys

import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

# Both learn from every row, but KNNImputer would take minutes to fill them all.
SCORED_ROWS = 2000

method, source, target, kinds = sys.argv[1:]
table = pd.read_csv(source, dtype=str, keep_default_na=False, na_values=[""])
blocks, readers = [], []
for name, kind in zip(table.columns, kinds):
    if kind == "1":
        values = table[name].astype(float).to_numpy()
        centre, spread = np.nanmean(values), np.nanstd(values) or 1
        blocks.append(((values - centre) / spread)[:, None])
        readers.append(lambda block, centre=centre, spread=spread: block[:, 0] * spread + centre)
    else:
        levels = table[name].dropna().unique()
        block = (table[name].to_numpy()[:, None] == np.asarray(levels)[None, :]).astype(float)
        block[table[name].isna().to_numpy()] = np.nan
        blocks.append(block)
        readers.append(lambda block, levels=np.asarray(levels): levels[block.argmax(axis=1)])

matrix = np.hstack(blocks)
imputer = KNNImputer() if method == "KNNImputer" else IterativeImputer(max_iter=3, n_nearest_features=30, random_state=0)
filled = np.split(imputer.fit(matrix).transform(matrix[:SCORED_ROWS]), np.cumsum([block.shape[1] for block in blocks])[:-1], axis=1)
pd.DataFrame({name: read(block) for name, read, block in zip(table.columns, readers, filled)}).to_csv(target, index=False)

"""Fills a table with scikit-learn's IterativeImputer and extra trees, for imputation.mjs: INPUT OUTPUT KINDS.

KINDS has a 1 for each column of numbers. Categories are predicted by a classifier, as in MissForest.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

TREES = 50
ROUNDS = 4
# The imputer does not tell its estimator which column it predicts, so codes start above any standardised number.
FIRST_CODE = 10_000


class ExtraTrees(BaseEstimator):
    def fit(self, features: np.ndarray, target: np.ndarray) -> "ExtraTrees":
        kind = ExtraTreesClassifier if target.min() >= FIRST_CODE else ExtraTreesRegressor
        self.trees_ = kind(TREES, random_state=0).fit(features, target)
        return self

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.trees_.predict(features)


source, target, kinds = sys.argv[1:]
table = pd.read_csv(source, dtype=str, keep_default_na=False, na_values=[""])
columns, readers = [], []
for name, kind in zip(table.columns, kinds):
    if kind == "1":
        values = table[name].astype(float).to_numpy()
        centre, spread = np.nanmean(values), np.nanstd(values) or 1
        columns.append((values - centre) / spread)
        readers.append(lambda column, centre=centre, spread=spread: column * spread + centre)
    else:
        codes, levels = pd.factorize(table[name], sort=True)
        columns.append(np.where(codes < 0, np.nan, FIRST_CODE + codes))
        readers.append(lambda column, levels=np.asarray(levels): levels[column.astype(int) - FIRST_CODE])

imputer = IterativeImputer(ExtraTrees(), max_iter=ROUNDS, tol=0, initial_strategy="median", random_state=0)
filled = imputer.fit_transform(np.column_stack(columns)).T
cells = {name: read(column) for name, read, column in zip(table.columns, readers, filled)}
pd.DataFrame(cells).to_csv(target, index=False)

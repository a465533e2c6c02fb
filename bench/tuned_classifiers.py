"""Scores scikit-learn's classifiers for rare-classes.mjs: reads its cases as JSON, and prints a line for each.

A classifier's settings are chosen by PR-AUC, and its threshold by F1, on the tuning rows.
"""
import json
import sys
from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, SMOTENC
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, precision_recall_curve
from threadpoolctl import threadpool_limits

LEAVES = (4, 16)
ROUNDS = (10, 25, 50, 100, 150)
STRENGTHS = (0.001, 0.01, 0.1, 1)

# Features and classes. Numbers are standardised and come first; a category is its code, or -1 if no real row has it.
Rows = tuple[np.ndarray, np.ndarray]
# The scores of the tuning rows, and a function that scores others.
Candidate = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]


def load(files: dict[str, str]) -> tuple[dict[str, Rows], dict[int, int]]:
    """Also returns the number of levels at the position of each category."""
    frames = {role: pd.read_csv(path, dtype=str, keep_default_na=False) for role, path in files.items()}
    real = frames["real"]
    names = real.columns.drop("label")
    numbers = [name for name in names if pd.to_numeric(real[name], errors="coerce").notna().all()]
    levels = {name: pd.Index(real[name].unique()) for name in names.difference(numbers)}
    centre, spread = real[numbers].astype(float).mean(), real[numbers].astype(float).std().replace(0, 1)
    rare = real["label"].value_counts().idxmin()

    def encode(frame: pd.DataFrame) -> Rows:
        codes = [own.get_indexer(frame[name]) for name, own in levels.items()]
        scaled = (frame[numbers].astype(float) - centre) / spread
        return np.column_stack([scaled, *codes]), (frame["label"] == rare).to_numpy(int)

    sizes = {len(numbers) + i: len(own) for i, own in enumerate(levels.values())}
    return {role: encode(frame) for role, frame in frames.items()}, sizes


def after_rounds(model: HistGradientBoostingClassifier, rounds: int, x: np.ndarray) -> np.ndarray:
    return next(islice(model.staged_decision_function(x), rounds - 1, None))


def boosted(rows: Rows, weight: str | None, sizes: dict[int, int], tuning: np.ndarray) -> list[Candidate]:
    candidates: list[Candidate] = []
    for leaves in LEAVES:
        model = HistGradientBoostingClassifier(
            max_iter=max(ROUNDS),
            max_leaf_nodes=leaves,
            l2_regularization=1,
            max_features=0.5,
            max_bins=63,
            early_stopping=False,
            categorical_features=list(sizes) or None,
            class_weight=weight,
            random_state=0,
        ).fit(*rows)
        stages = list(model.staged_decision_function(tuning))
        candidates += [(stages[rounds - 1], partial(after_rounds, model, rounds)) for rounds in ROUNDS]
    return candidates


def linear(rows: Rows, weight: str | None, sizes: dict[int, int], tuning: np.ndarray) -> list[Candidate]:
    def one_hot(x: np.ndarray) -> np.ndarray:
        return np.hstack([x[:, [i]] == np.arange(sizes[i]) if i in sizes else x[:, [i]] for i in range(x.shape[1])])

    def train(strength: float) -> Candidate:
        model = LogisticRegression(C=strength, class_weight=weight, max_iter=300).fit(one_hot(rows[0]), rows[1])
        return model.decision_function(one_hot(tuning)), lambda x: model.decision_function(one_hot(x))

    return [train(strength) for strength in STRENGTHS]


def score(candidates: list[Candidate], tuning: Rows, test: Rows) -> dict[str, float]:
    tuned, predict = max(candidates, key=lambda each: average_precision_score(tuning[1], each[0]))
    precision, recall, thresholds = precision_recall_curve(tuning[1], tuned)
    threshold = thresholds[np.argmax((precision * recall / np.maximum(precision + recall, 1e-12))[:-1])]
    got = predict(test[0])
    return {"prAuc": average_precision_score(test[1], got), "f1": f1_score(test[1], got >= threshold)}


threadpool_limits(1)
for case in json.load(sys.stdin):
    data, sizes = load(case.pop("files"))
    real, added, tuning, test = (data[role] for role in ("real", "added", "tuning", "test"))
    smote = SMOTENC(list(sizes), random_state=case["seed"]) if sizes else SMOTE(random_state=case["seed"])
    methods = {
        "none": (real, None),
        "weights": (real, "balanced"),
        "smote": (smote.fit_resample(*real), None),
        "relddpm": ((np.vstack([real[0], added[0]]), np.concatenate([real[1], added[1]])), None),
    }
    scores = {
        title: {name: score(train(*method, sizes, tuning[0]), tuning, test) for name, method in methods.items()}
        for title, train in (("Boosted trees", boosted), ("Logistic regression", linear))
    }
    print(json.dumps({**case, "scores": scores}))

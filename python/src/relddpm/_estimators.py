"""Steps for the pipelines of imbalanced-learn and scikit-learn."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from imblearn.over_sampling.base import BaseOverSampler
from imblearn.utils import check_target_type
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ._call import call
from ._frames import as_array, as_frame, extend_index, stack
from ._functions import fit

#: The options that an estimator sets itself, or that would change the shape of its output.
RESERVED = ("label", "mark", "only_new", "draws", "output", "on_summary")
#: The options of `impute` that are for filling, and not for learning.
FILLING = ("best_guess", "columns")
#: The options that both take.
RUNNING = ("device", "threads", "quiet", "on_progress")


def _as_numpy(data: Any) -> np.ndarray:
    """NumPy would turn the numbers in lists that also hold strings into strings."""
    array = np.asarray(data)
    return np.array(data, object) if isinstance(data, list) and array.dtype.kind == "U" else array


class _Estimator(BaseEstimator):
    """Takes any option of the library as a parameter, and leaves it to the library to check."""

    random_state: Any
    #: The parameters that `__init__` does not name. As attributes, `steps` would pass for a pipeline's.
    _others: dict[str, Any]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return self._others | {name: value for name, value in vars(self).items() if "_" not in (name[0], name[-1])}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            (self.__dict__ if name in vars(self) else self._others)[name] = value
        return self

    def _options(self, *own: str) -> dict[str, Any]:
        options = {name: value for name, value in self.get_params().items() if name not in ("random_state", *own)}
        if reserved := [name for name in RESERVED if name in options]:
            raise ValueError(f"{type(self).__name__} has no option {reserved[0]!r}; leave it out")
        state = self.random_state
        return {"seed": state if isinstance(state, Integral) else check_random_state(state).randint(2**31), **options}

    def _validate(self, X: Any, reset: bool) -> pd.DataFrame:
        """X as a frame without its index, which is no feature."""
        if isinstance(X, pd.DataFrame) or hasattr(X, "toarray"):
            frame = as_frame(X).reset_index(drop=True)
            validate_data(self, X, reset=reset, skip_check_array=True)
            return frame
        return as_frame(validate_data(self, _as_numpy(X), reset=reset, dtype=None, ensure_all_finite="allow-nan"))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.input_tags.sparse = False
        return tags


def _like(original: Any, rows: pd.DataFrame) -> Any:
    """Rows in the container, and with the labels, of the original. They may be more."""
    if isinstance(original, pd.DataFrame):
        return rows.set_axis(original.columns, axis=1).set_axis(extend_index(original.index, len(rows)))
    if isinstance(original, pd.Series):
        return _like(original.to_frame(), rows).iloc[:, 0].rename(original.name)
    array = _as_numpy(original)
    return as_array(rows, array.dtype).reshape(-1, *array.shape[1:])


class Oversampler(_Estimator, BaseOverSampler):
    """Adds generated rows to the smaller classes. The real rows come first, unchanged and with their index.

    X may hold numbers, text, categories, dates and nulls. `sampling_strategy` is as in imbalanced-learn, and other
    keywords are options of `oversample`. After `fit_resample`, `summary_` is what `oversample --json` prints.
    """

    def __init__(self, *, sampling_strategy: Any = "auto", random_state: Any = None, **options: Any) -> None:
        self.sampling_strategy, self.random_state, self._others = sampling_strategy, random_state, options

    def _check_X_y(self, X: Any, y: Any) -> tuple[pd.DataFrame, np.ndarray, bool]:
        frame = self._validate(X, reset=True)
        if y is None:
            raise ValueError("Oversampler requires y to be passed, but the target y is None")
        if pd.isna(np.asarray(y)).any():
            raise ValueError("y has missing values; give each row a class, or drop those rows")
        check_classification_targets(y)
        labels, is_one_hot = check_target_type(y, indicate_one_vs_all=True)
        if len(labels) != len(frame):
            raise ValueError(f"X has {len(frame)} rows and y has {len(labels)}; give one class for each row")
        return frame, labels, is_one_hot

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Returns X and y with the new rows below the real ones, in the types that they came in."""
        self.fit(X, y)
        frame, labels, _ = self._check_X_y(X, y)
        new, like_rows = self._fit_resample(frame, labels, getattr(y, "name", None))
        rows = pd.DataFrame({i: stack(frame.iloc[:, i], new.iloc[:, i]) for i in range(frame.shape[1])})
        classes = pd.DataFrame(y if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y))
        more_X, more_y = _like(X, rows), _like(y, classes.take(np.r_[: len(frame), like_rows]))
        return more_X.tolist() if isinstance(X, list) else more_X, more_y.tolist() if isinstance(y, list) else more_y

    def _fit_resample(self, X: pd.DataFrame, y: np.ndarray, name: object = None) -> tuple[pd.DataFrame, np.ndarray]:
        """The new rows, and for each a real row of its class."""
        values, firsts, codes, counts = np.unique(y, return_index=True, return_inverse=True, return_counts=True)
        wanted = counts + [self.sampling_strategy_.get(value, 0) for value in values]
        options = self._options("sampling_strategy")
        if self.sampling_strategy != "auto":
            if "share" in options or (wanted > counts).all():
                raise ValueError("sampling_strategy must leave one class as it is, and cannot be combined with share")
            options["share"] = [f"{value}={n / wanted.sum():.17f}" for value, n in zip(values, wanted, strict=True)]
        label = name if isinstance(name, str) and name else "label"
        while label in map(str, X.columns):
            label += "_"
        table = X.set_axis([str(column) for column in X.columns], axis=1)
        table[label] = pd.Categorical.from_codes(codes, pd.Index([str(value) for value in values]))
        schema = options.get("schema") or {}
        if isinstance(schema, Mapping) and "tables" not in schema and not (options.get("model") or "config" in options):
            # A class such as "NA" is no spelling of null here.
            columns = {label: {"type": "category", "nulls": []}, **schema.get("columns", {})}
            options["schema"] = {**schema, "columns": columns}
        options["on_summary"] = lambda summary: setattr(self, "summary_", summary)
        new = call("oversample", [table], {**options, "label": label}).iloc[len(table) :]
        return new, firsts[table[label].cat.categories.get_indexer(new[label].astype(object))]


class Imputer(OneToOneFeatureMixin, TransformerMixin, _Estimator):
    """Fills missing cells from the other cells of their rows. It learns in `fit` alone, and keeps that as `model_`.

    With `best_guess` a cell gets its likeliest value, and without it a random draw, which keeps the column's spread.
    Other keywords are options of `impute`.
    """

    def __init__(self, *, best_guess: bool = True, random_state: Any = None, **options: Any) -> None:
        self.best_guess, self.random_state, self._others = best_guess, random_state, options

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learns the columns of X, with or without missing cells. y is ignored."""
        frame, options = self._validate(X, reset=True), self._options(*FILLING)
        self._names, self._seed = [str(label) for label in frame.columns], options["seed"]
        self.model_ = fit(frame.set_axis(self._names, axis=1), **{"histories": False, **options})
        return self

    def transform(self, X: Any) -> Any:
        """Returns X with its missing cells filled, and all else as it was."""
        check_is_fitted(self, "model_")
        frame = self._validate(X, reset=False).set_axis(self._names, axis=1)
        missing = {name: holes for name in self._names if (holes := np.asarray(frame[name].isna())).any()}
        # pandas gives these types to a column without a value, whatever it held in `fit`.
        if blank := [name for name in missing if missing[name].all() and frame[name].dtype in (object, float)]:
            frame[blank] = self.model_.sample(1, seed=0, quiet=True)[blank].iloc[:0].reindex(frame.index)
        if missing:
            options = {name: value for name, value in self.get_params().items() if name in FILLING + RUNNING}
            fixed = {"model": self.model_, "seed": self._seed, "histories": False}
            # A named column is filled even where a fact of the training rows would keep its nulls.
            columns = [*missing] if options.get("columns") is None else options["columns"]
            filled = call("impute", [frame], {**options, "columns": columns, **fixed})
            for name, holes in missing.items():
                both = stack(frame[name], filled[name])
                frame[name] = both.take(np.arange(len(frame)) + len(frame) * holes).set_axis(frame.index)
        return _like(X, frame)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

"""Data frames to Parquet and back. Parquet keeps most types, and a `Layout` has the rest."""

import contextlib
from dataclasses import dataclass
from numbers import Real
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.api.types import infer_dtype, is_integer_dtype


@dataclass
class Layout:
    """A frame's labels and types. It has no cell and no category, since it is pickled with a model."""

    labels: pd.Index
    #: By each column's name in Parquet: its type or, if it is categorical, that of its categories.
    dtypes: dict[str, Any]
    #: Set if the frame stands for an array.
    array_dtype: np.dtype[Any] | None = None


def as_frame(data: Any) -> pd.DataFrame:
    """A frame as it is, or an array with the columns x0, x1 and so on."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "toarray"):
        raise TypeError("sparse input is not supported; make it dense with toarray(), or pass the unencoded columns")
    if not isinstance(data, np.ndarray) or data.ndim != 2:
        raise TypeError(f"expected a pandas DataFrame or an array of two dimensions, not {type(data).__name__}")
    return pd.DataFrame(data, columns=[f"x{i}" for i in range(data.shape[1])])


def as_array(frame: pd.DataFrame, dtype: np.dtype[Any]) -> np.ndarray:
    """An array of that type, or of a wider one if a value needs it."""
    if dtype.kind in "US" and not frame.isna().any(axis=None):
        return frame.to_numpy(object).astype(dtype.kind)
    return frame.to_numpy(object if dtype.kind == "O" else None, copy=True)


def _kind(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "bool"
    kinds = {"number": Real, "str": str, "list": list | tuple | np.ndarray}
    return next((name for name, kind in kinds.items() if isinstance(value, kind)), type(value).__name__)


def _storable(column: pd.Series) -> pd.Series:
    """Parquet has no sparse columns, and keeps the order of categories only if they are strings."""
    if isinstance(column.dtype, pd.SparseDtype):
        return pd.Series(column.to_numpy(), column.index, name=column.name)
    # pandas cannot read back the names that it gives to these Arrow types.
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.type in (list, dict, bytes):
        return pd.Series(pa.array(column).to_pylist(), column.index, object, column.name)
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    values = column.cat.categories.infer_objects() if is_categorical else column
    if values.dtype == object and infer_dtype(values) not in ("string", "empty"):
        kinds = sorted({_kind(value) for value in values.dropna()})
        if len(kinds) > 1 or is_categorical:
            found = f"{'has categories of' if is_categorical else 'mixes'} the types {', '.join(kinds)}"
            raise TypeError(f"column {column.name!r} {found}; convert it, as with astype(str) or pd.to_numeric")
    return column.cat.rename_categories([str(value) for value in values]) if is_categorical else column


def has_row_numbers(frame: pd.DataFrame) -> bool:
    """Any other index is data, and is modelled like a column."""
    return frame.index.name is None and is_integer_dtype(frame.index.dtype)


def write_frame(data: Any, path: str) -> Layout:
    frame = as_frame(data)
    names = pd.Index([str(label) for label in frame.columns])
    if names.empty or names.has_duplicates:
        fault = "no columns" if names.empty else f"several columns called {names[names.duplicated()][0]!r}"
        raise ValueError(f"the frame has {fault}; give it columns with different names")
    stored = pd.DataFrame({i: _storable(column.reset_index(drop=True)) for i, (_, column) in enumerate(frame.items())})
    stored.index = frame.index
    stored.columns = frame.columns if frame.columns.inferred_type in ("integer", "floating") else names
    try:
        table = pa.Table.from_pandas(stored, preserve_index=not has_row_numbers(frame), nthreads=1)
        pq.write_table(table, path, compression="none")
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError) as cause:
        raise TypeError(f"{'; '.join(map(str, cause.args))}; convert it to strings, numbers or dates") from None
    dtypes = [
        each.categories.infer_objects().dtype if isinstance(each, pd.CategoricalDtype) else each
        for each in frame.dtypes
    ]
    array_dtype = None if frame is data else data.dtype
    return Layout(frame.columns, dict(zip(table.column_names, dtypes, strict=False)), array_dtype)


def _parse_categories(texts: pd.Index, dtype: Any) -> pd.Index:
    if isinstance(dtype, pd.IntervalDtype):
        ends = (pd.Index([text[1:-1].split(", ")[i] for text in texts]).astype(dtype.subtype) for i in (0, 1))
        return pd.IntervalIndex.from_arrays(next(ends), next(ends), dtype=dtype, closed=dtype.closed)  # type: ignore[attr-defined]
    if dtype.kind == "b":
        return pd.Index([["False", "True"].index(text) == 1 for text in texts], dtype)
    return cast(pd.Index, texts.astype(dtype))


def _restored(column: pd.Series, dtype: Any) -> pd.Series:
    """A column keeps the type that it was read with if its values need that, as a merged category's name does."""
    with contextlib.suppress(ValueError, TypeError, IndexError, OverflowError):
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.cat.rename_categories(_parse_categories(column.cat.categories, dtype))
        if column.dtype != dtype and (dtype.kind in "OMm" or isinstance(dtype, pd.SparseDtype)):
            return column.astype(dtype)
    return column


def read_frame(path: str, layout: Layout | None) -> Any:
    with open(path, "rb") as file:
        table = pq.ParquetFile(file).read(use_threads=False)
    frame = table.to_pandas(use_threads=False, integer_object_nulls=True)
    if layout is None:
        return frame
    index_names = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = [name for name in table.column_names if name not in index_names]
    for i, name in enumerate(names):
        if name in layout.dtypes:
            frame.isetitem(i, _restored(frame.iloc[:, i], layout.dtypes[name]))
    labels = dict(zip(layout.dtypes, layout.labels, strict=True))
    frame.columns = layout.labels if names == list(labels) else [labels.get(name, name) for name in names]
    return frame if layout.array_dtype is None else as_array(frame, layout.array_dtype)


def stack(real: pd.Series, new: pd.Series) -> pd.Series:
    """One column below another. A categorical one keeps its categories, and gains those that only `new` has."""
    if isinstance(real.dtype, pd.CategoricalDtype):
        real = real.cat.add_categories([value for value in new.dropna().unique() if value not in real.cat.categories])
        new = new.astype(object).astype(real.dtype)
    return cast(pd.Series, pd.concat([real, new] if len(new) else [real], ignore_index=True))


def extend_index(index: pd.Index, length: int) -> pd.Index:
    """Whole numbers go on after the greatest. With other labels, the added rows have missing ones."""
    added = length - len(index)
    if isinstance(index, pd.RangeIndex) and index.step > 0:
        return pd.RangeIndex(index.start, index.start + length * index.step, index.step, name=index.name)
    if is_integer_dtype(index.dtype) and len(index):
        first = int(index.max()) + 1
        return index.append(pd.Index(np.arange(first, first + added), name=index.name)) if added else index
    return index.take(np.r_[: len(index), np.full(added, -1)], allow_fill=True, fill_value=np.nan)

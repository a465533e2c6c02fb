"""The library's functions, on data frames. Each takes the library's options as keywords in snake case."""

import html
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, overload

import numpy as np
import pandas as pd

from ._call import HeldModel, call
from ._frames import extend_index, has_row_numbers

Location = str | os.PathLike[str]
Data = pd.DataFrame | np.ndarray | Mapping[str, pd.DataFrame] | Location


class Model(HeldModel):
    """A fitted table or database. It is plain data, and can be copied and pickled."""

    def sample(self, rows: int | None = None, **options: Any) -> Any:
        """Generates a frame, an array or a dictionary of frames, like what was fitted."""
        return call("sample", [self], {"rows": rows, **options})

    def save(self, path: Location) -> None:
        """Writes the model file, whole or not at all. The command line and the TypeScript library open it too."""
        draft = Path(f"{os.fspath(path)}.{secrets.token_hex(4)}.tmp")
        try:
            draft.write_bytes(self._contents)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def __repr__(self) -> str:
        return f"<relddpm.Model of {len(self._contents):,} bytes>"


class Report(dict[str, Any]):
    """What `evaluate --json` prints. It prints as on the command line, and a notebook shows its page, `html`."""

    def __init__(self, figures: dict[str, Any], text: str, page: str) -> None:
        super().__init__(figures)
        self._text, self.html = text, page

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width: 100%; height: 720px; border: 0"
        return f'<iframe title="relddpm report" sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def fit(data: Data, **options: Any) -> Model:
    """Learns a table, or a database as a dictionary of tables."""
    return Model(*call("fit", [data], options))


def load_model(path: Location) -> Model:
    """Opens a model file, and checks it."""
    return Model(*call("load_model", [path], {}))


@overload
def synthesize(data: pd.DataFrame, rows: int | None = None, **options: Any) -> pd.DataFrame: ...
@overload
def synthesize(data: Data, rows: int | None = None, **options: Any) -> Any: ...
def synthesize(data: Data, rows: int | None = None, **options: Any) -> Any:
    """Learns a table or a database, and generates a new one: `fit`, then `sample`."""
    return call("synthesize", [data], {"rows": rows, **options})


def _indexed_like(real: Any, table: Any) -> Any:
    """Row numbers do not pass through the library, so a table that starts with the real rows gets theirs back."""
    has_numbers = isinstance(real, pd.DataFrame) and has_row_numbers(real)
    return table.set_axis(extend_index(real.index, len(table))) if has_numbers else table


def impute(data: pd.DataFrame | np.ndarray | Location, **options: Any) -> Any:
    """Fills the nulls of a table, and learns from that table itself. With `best_guess` it trains for that job."""
    return _indexed_like(data, call("impute", [data], options))


def complete(database: Mapping[str, pd.DataFrame] | Location, **options: Any) -> dict[str, pd.DataFrame]:
    """Generates the missing rows of related tables. The real rows come first, and keep their index."""
    tables: dict[str, pd.DataFrame] = call("complete", [database], options)
    if isinstance(database, Mapping) and not options.get("only_new"):
        return {name: _indexed_like(database[name], table) for name, table in tables.items()}
    return tables


def evaluate(real: Data, synthetic: Data, **options: Any) -> Report:
    """Measures how like the real data the synthetic data is, how useful, and whether it copies real rows."""
    return Report(*call("evaluate", [real, synthetic], options))


def inspect(data: Data, **options: Any) -> dict[str, Any]:
    """How each column is understood, and which are taken for ids and personal data: what `inspect --json` prints."""
    return dict(call("inspect", [data], options))

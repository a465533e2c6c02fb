"""One call of the library: its arguments as files and JSON, its progress, and its result."""

import datetime
import hashlib
import multiprocessing
import os
import shutil
import sys
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
import pandas as pd

from ._errors import warn
from ._frames import Layout, read_frame, write_frame
from ._process import borrow_process

#: The layouts of some tables by name. That of a single table is under None.
Layouts = dict[str | None, Layout]

BAR_WIDTH = 24


class HeldModel:
    """The bytes of a model file. Node keeps a few models open, and knows them by their digests."""

    def __init__(self, contents: bytes, layouts: Layouts) -> None:
        self._contents, self._layouts = contents, layouts
        self._digest = hashlib.sha256(contents).hexdigest()


class Arguments:
    """Turns arguments into JSON, and writes the frames and models among them into a folder."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.frames: list[str] = []

    def data(self, value: Any, layouts: Layouts, name: str | None = None) -> Any:
        """A table, a dictionary of tables, a path or a model. It notes the layouts of the tables."""
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping) and name is None:
            if not all(isinstance(key, str) for key in value):
                raise TypeError("the keys of a dictionary of tables must be strings; name each table")
            return {key: self.data(table, layouts, key) for key, table in value.items()}
        # The library names a single table after its file.
        path = os.path.join(mkdtemp(dir=self.folder), "data.parquet")
        if isinstance(value, HeldModel):
            layouts.update(value._layouts)
            Path(path).with_suffix(".relddpm").write_bytes(value._contents)
            return {"$model": value._digest, "path": str(Path(path).with_suffix(".relddpm"))}
        layouts[name] = write_frame(value, path)
        self.frames.append(path)
        return path

    def option(self, value: Any) -> Any:
        if isinstance(value, pd.DataFrame | HeldModel | os.PathLike) or getattr(value, "ndim", 0) == 2:
            return self.data(value, {})
        if isinstance(value, Mapping):
            return {str(key): self.option(each) for key, each in value.items()}
        if isinstance(value, list | tuple | np.ndarray | pd.Index):
            return [self.option(each) for each in value]
        if isinstance(value, datetime.date | Decimal):
            return str(value)
        return value.item() if isinstance(value, np.generic) else value


class Listener:
    """Takes its own options out of a call's. It draws progress with carriage returns, which notebooks obey too."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.callbacks = {kind: options.pop(f"on_{kind}", None) for kind in ("progress", "summary")}
        is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        # The bars of parallel folds would overwrite each other.
        self.has_bar = not options.pop("quiet", False) and is_watched and multiprocessing.parent_process() is None
        self.width = 0

    def listen(self, kind: str, body: Any) -> None:
        if kind == "progress":
            share = min(1, body["done"] / body["total"]) if body["total"] else 1
            self.draw(f"{body['phase']} {'█' * round(share * BAR_WIDTH):░<{BAR_WIDTH}} {share:.0%}")
        elif kind == "warning":
            self.draw("")
            warn(**body)
        if callback := self.callbacks.get(kind):
            callback(body)

    def draw(self, line: str) -> None:
        if self.has_bar and (line or self.width):
            line = line[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line.ljust(self.width)}", end="" if line else "\r", file=sys.stderr, flush=True)
            self.width = len(line)


def read_result(result: dict[str, Any], layouts: Layouts) -> Any:
    if "table" in result:
        return read_frame(result["table"], layouts.get(None))
    if "tables" in result:
        return {name: read_frame(path, layouts.get(name)) for name, path in result["tables"]}
    if "model" in result:
        return Path(result["model"]).read_bytes(), layouts
    if "page" in result:
        return result["value"], result["text"], Path(result["page"]).read_text("utf-8")
    return result["value"]


def call(command: str, inputs: list[Any], options: Mapping[str, Any]) -> Any:
    """Calls a function of the library. Tables come back with the layout of the first input. None means no option."""
    given = {name: value for name, value in options.items() if value is not None}
    listener = Listener(given)
    # joblib sets this in its workers, to share out the cores.
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(limit) > 0:
        given.setdefault("threads", int(limit))
    with borrow_process() as process, TemporaryDirectory(dir=process.folder, ignore_cleanup_errors=True) as folder:
        arguments, layouts = Arguments(folder), Layouts()
        sent = [arguments.data(each, {} if i else layouts) for i, each in enumerate(inputs)]
        request = {"command": command, "inputs": sent, "options": arguments.option(given), "cwd": os.getcwd()}
        try:
            return read_result(
                process.ask(request | {"folder": folder, "frames": arguments.frames}, listener.listen), layouts
            )
        finally:
            listener.draw("")

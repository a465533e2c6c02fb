"""One call of the library: its arguments as files and JSON, its progress, and its result."""

import contextlib
import datetime
import hashlib
import multiprocessing
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._errors import error, warn
from ._frames import Layout, read_frame, write_frame
from ._process import keep_process, take_process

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
        path = os.path.join(tempfile.mkdtemp(dir=self.folder), "data.parquet")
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


class ProgressBar:
    """One line that is redrawn with carriage returns, which terminals and notebooks both obey."""

    def __init__(self, quiet: bool) -> None:
        is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        # The bars of parallel folds would overwrite each other.
        self.is_shown = is_watched and not quiet and multiprocessing.parent_process() is None
        self.width = 0

    def update(self, phase: str, done: float, total: float) -> None:
        share = min(1, done / total) if total > 0 else 1
        self.draw(f"{phase} {('█' * round(share * BAR_WIDTH)).ljust(BAR_WIDTH, '░')} {share:.0%}")

    def draw(self, line: str) -> None:
        if self.is_shown and (line or self.width):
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
    listeners: dict[str, Callable[[Any], object] | None] = {
        kind: given.pop(f"on_{kind}", None) for kind in ("progress", "summary")
    }
    bar = ProgressBar(given.pop("quiet", False))
    # joblib sets this in its workers, to share out the cores.
    if (limit := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(limit) > 0:
        given.setdefault("threads", int(limit))
    process, is_busy = take_process(), False
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(lambda: None if is_busy else keep_process(process))
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(dir=process.folder, ignore_cleanup_errors=True))
        cleanup.callback(lambda: process.stop() if is_busy else None)
        cleanup.callback(bar.draw, "")
        arguments, layouts = Arguments(folder), Layouts()
        sent = [arguments.data(each, {} if i else layouts) for i, each in enumerate(inputs)]
        request = {"command": command, "inputs": sent, "options": arguments.option(given), "cwd": os.getcwd()}
        is_busy = True
        for message in process.ask({**request, "folder": folder, "frames": arguments.frames}):
            [(kind, body)] = message.items()
            if kind in ("result", "error"):
                is_busy = False
                break
            if kind == "progress":
                bar.update(**body)
            elif kind == "warning":
                bar.draw("")
                warn(**body)
            if listener := listeners.get(kind):
                listener(body)
        if kind == "error":
            raise error(**body)
        return read_result(body, layouts)

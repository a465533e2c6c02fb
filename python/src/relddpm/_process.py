"""The Node processes that do the work. Each runs `relddpm bridge`, and ends when its standard input closes."""

import atexit
import contextlib
import io
import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, cast

from ._errors import error

__version__ = "0.1.0"

INSTALL = "run `npm install -g` on its tarball or git URL with Node 20.19 or later, or set RELDDPM to its path"
GRACE_SECONDS = 1.5


def find_command() -> list[str]:
    """RELDDPM is a path, or a command with arguments."""
    named = os.environ.get("RELDDPM") or "relddpm"
    words = [named] if os.path.isfile(named) else shlex.split(named) or [named]
    if words[0].endswith(".js"):
        words.insert(0, "node")
    if program := shutil.which(words[0]):
        return [program, *words[1:]]
    raise error("command_not_found", f"relddpm needs the command {words[0]!r}, which was not found; {INSTALL}")


class Process:
    """One Node process, which serves one call at a time."""

    def __init__(self) -> None:
        command = find_command()
        self.folder: str | None = None
        self.is_busy = False
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        # In a session of its own it is not sent the terminal's Ctrl-C, which may be meant for other code.
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(
            [*command, "bridge"], stdin=pipe, stdout=pipe, stderr=self.log, bufsize=0, start_new_session=True
        )
        # The input has no buffer, so a fork can close its copy without flushing or locking anything.
        self.input = cast(io.FileIO, self.child.stdin)
        self.output = io.BufferedReader(cast(io.FileIO, self.child.stdout))
        _running.add(self)
        try:
            self.greet(shlex.join(command))
        except BaseException:
            self.stop()
            raise

    def greet(self, command: str) -> None:
        line = self.output.readline()
        greeting = json.loads(line) if line.startswith((b'{"version"', b'{"error"')) else {}
        if "error" in greeting:
            raise error(**greeting["error"])
        self.folder, version = greeting.get("folder"), greeting.get("version", "")
        if version.split(".")[:2] != __version__.split(".")[:2]:
            found = f"is version {version}" if version else f"does not serve Python ({self.last_words()})"
            raise error("wrong_version", f"relddpm {__version__} is needed, and {command} {found}; {INSTALL}")

    def last_words(self) -> str:
        self.log.seek(0)
        lines = self.log.read().decode(errors="replace").strip().splitlines() or ["it printed no error"]
        return next((line for line in lines if "error" in line.lower()), lines[-1]).strip()

    def ask(self, call: dict[str, Any], listen: Callable[[str, Any], None]) -> dict[str, Any]:
        """Returns the result of a call. Until then, `listen` gets each message's kind and body."""
        unsent, self.is_busy = memoryview(json.dumps(call, allow_nan=False).encode() + b"\n"), True
        with contextlib.suppress(BrokenPipeError):
            while unsent:
                unsent = unsent[self.input.write(unsent) :]
        while (line := self.output.readline()).endswith(b"\n"):
            [(kind, body)] = json.loads(line).items()
            self.is_busy = kind not in ("result", "error")
            if kind == "error":
                raise error(**body)
            if kind == "result":
                return dict(body)
            listen(kind, body)
        cause = f"Node ended with status {self.child.wait()} ({self.last_words()})"
        raise error("process_ended", f"{cause}; if memory ran out, lower `train_rows` or `rows`, and try again")

    def stop(self) -> None:
        """Aborts its job, if it has one, and returns once the process and its files are gone."""
        self.input.close()
        try:
            if os.name == "posix":
                self.child.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.child.wait(GRACE_SECONDS)
        finally:
            self.child.kill()
            self.child.wait()
            self.log.close()
            self.output.raw.close()
            if self.folder:
                shutil.rmtree(self.folder, ignore_errors=True)
            _running.discard(self)


_running: set[Process] = set()
_idle: list[Process] = []
_inherited: list[Process] = []


@contextlib.contextmanager
def borrow_process() -> Iterator[Process]:
    """An idle process or else a new one, so that threads work side by side. One that is left in a call is stopped."""
    process = None
    with contextlib.suppress(IndexError):
        while (candidate := _idle.pop()).child.poll() is not None:
            candidate.stop()
        process = candidate
    process = process or Process()
    try:
        yield process
    finally:
        if process.is_busy or len(_idle) >= (os.cpu_count() or 1):
            process.stop()
        else:
            _idle.append(process)


@atexit.register
def stop_all() -> None:
    _idle.clear()
    for process in list(_running):
        process.stop()


def _disown_all() -> None:
    """A fork must neither use its parent's processes nor keep them alive. Collecting them would warn that they run."""
    for process in _running:
        process.input.close()
    _inherited.extend(_running)
    _running.clear()
    _idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)

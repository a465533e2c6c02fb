"""The life of the Node process, and how it is found."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import ROOT, people
from pandas.testing import assert_frame_equal

import relddpm
from relddpm import _process


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


def until_ended(pid):
    deadline = time.monotonic() + 60
    while not has_ended(pid):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_one_process_serves_all_calls_and_keeps_no_files(model):
    model.sample(1)
    process = _process._idle[-1]
    with pytest.raises(TypeError):
        model.sample(1, where=object())
    with pytest.raises(ValueError, match="nope"):
        model.sample(1, where="nope > 1")
    assert _process._idle[-1] is process
    assert os.listdir(process.folder) == []
    assert os.stat(process.folder).st_mode & 0o077 == 0


def test_threads_get_their_own_rows(model):
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda seed: model.sample(5, seed=seed), range(4)))
    for seed, rows in enumerate(together):
        assert_frame_equal(rows, model.sample(5, seed=seed))


def test_a_process_that_dies_is_an_error_and_is_replaced(model):
    model.sample(1)
    process = _process._idle[-1]
    with pytest.raises(relddpm.RelddpmError, match="Node ended with status -9") as caught:
        relddpm.fit(people(), steps=10**6, on_progress=lambda _: process.child.kill())
    assert caught.value.code == "process_ended"
    assert not os.path.exists(process.folder)
    assert len(model.sample(3)) == 3


SCRIPT = """
import os, sys, numpy as np, relddpm
from relddpm._process import _running

def tell(name):
    [process] = _running
    print(name, process.child.pid, process.folder, flush=True)

def train():
    told = []
    def watch(progress):
        if progress["phase"].startswith("training") and not told:
            told.append(tell("training"))
    relddpm.fit(rows, steps=10**6, on_progress=watch)

rows = np.random.default_rng(0).normal(size=(60, 2))
try:
    train()
except KeyboardInterrupt:
    relddpm.inspect(rows)
    tell("usable")
if os.fork() == 0:
    relddpm.inspect(rows)
    tell("fork")
    os.read(0, 1)
    sys.exit()
train()
"""


def test_ctrl_c_a_fork_and_a_kill_leave_no_process_or_file():
    terminal, its_end = pty.openpty()
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT], stdin=pipe, stdout=pipe, stderr=its_end, text=True, start_new_session=True
    ) as python:

        def heard():
            name, pid, folder = python.stdout.readline().split(maxsplit=2)
            return name, (int(pid), Path(folder.strip()))

        try:
            _, (first, folder) = heard()
            assert "░" in os.read(terminal, 4096).decode(errors="ignore")
            os.killpg(python.pid, signal.SIGINT)
            name, second = heard()
            assert name == "usable"
            assert has_ended(first)
            assert not folder.exists()
            later = dict([heard(), heard()])
            assert later["training"] == second != later["fork"]
        finally:
            python.kill()
        # The fork lives on, and must not keep its parent's process alive.
        until_ended(second[0])
        assert not second[1].exists()
        assert not has_ended(later["fork"][0])
        python.stdin.close()
        until_ended(later["fork"][0])
    assert not later["fork"][1].exists()
    os.close(terminal)
    os.close(its_end)


def test_progress_shows_in_a_notebook_and_not_in_a_log(model, capsys, monkeypatch):
    model.sample(5)
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    model.sample(5, quiet=True)
    assert capsys.readouterr().err == ""
    model.sample(5)
    assert "\rsampling " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("script", "code", "message"),
    [
        (None, "command_not_found", "was not found"),
        ("""echo '{"version":"9.0.0"}'""", "wrong_version", "is version 9.0.0"),
        ("echo 'error: unknown command' >&2; exit 2", "wrong_version", "error: unknown command"),
    ],
)
def test_a_missing_or_other_command_gets_one_line(script, code, message, tmp_path, monkeypatch):
    monkeypatch.delenv("RELDDPM")
    monkeypatch.setenv("PATH", str(tmp_path))
    if script:
        (tmp_path / "relddpm").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "relddpm").chmod(0o700)
    with pytest.raises(relddpm.RelddpmError, match=f"^.*{message}.*npm install.*RELDDPM.*$") as caught:
        _process.Process()
    assert caught.value.code == code


def test_the_version_is_that_of_the_npm_package():
    assert relddpm.__version__ == json.loads((ROOT / "package.json").read_text())["version"]


def test_a_wheel_installs_and_runs_elsewhere(tmp_path):
    def run(*words, **settings):
        return subprocess.run([sys.executable, *words], check=True, stdout=subprocess.PIPE, text=True, **settings)

    run("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT / "python")
    [wheel] = tmp_path.glob("*.whl")
    run("-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--target", tmp_path / "site", wheel)
    assert (tmp_path / "site/relddpm/py.typed").exists()
    (tmp_path / "relddpm").write_text(f'#!/bin/sh\nexec node "{os.environ["RELDDPM"]}" "$@"\n')
    (tmp_path / "relddpm").chmod(0o700)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PYTHONPATH": str(tmp_path / "site")}
    code = "import numpy, relddpm; print(relddpm.__file__, relddpm.synthesize(numpy.eye(3), 7, steps=1).shape)"
    printed = run("-c", code, cwd=tmp_path, env=environment).stdout
    assert printed == f"{tmp_path}/site/relddpm/__init__.py (7, 3)\n"

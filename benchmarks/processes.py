"""Measuring calls and whole commands."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

LAST_RELEASE = "19dbf40"
SORTAL = (sys.executable, "-m", "sortal")
# Linux counts a parent's memory in the peak of its child, so a small process starts the command.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss}", end="")
sys.exit(bool(status))
"""


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory, as Linux counts it
    output: str


def measure(*command, **environment):
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, command)],
        capture_output=True,
        text=True,
        env=os.environ | {name: str(value) for name, value in environment.items()},
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    output, _, figures = done.stdout.rpartition("\n")
    seconds, kilobytes = map(float, figures.split())
    return Measured(seconds, kilobytes * 1024 / 1e6, output)


def clocked(function, *arguments, **options):
    """Its result, and the seconds that it took."""
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def timed(function, *arguments, **options):
    return clocked(function, *arguments, **options)[1]


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@contextmanager
def last_release():
    """Its source, from this clone's history, as a folder for PYTHONPATH."""
    archive = subprocess.check_output(
        ["git", "archive", LAST_RELEASE, "src"], cwd=Path(__file__).parent.parent
    )
    with scratch_folder() as scratch:
        subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        yield scratch / "src"


@contextmanager
def serving(*arguments):
    """A server on this machine: its port, and its process."""
    command = [*SORTAL, "serve", "--port=0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = (re.search(r"127\.0\.0\.1:(\d+)", line) for line in process.stderr)
            yield int(next(filter(None, lines))[1]), process
        finally:
            process.terminate()


def write_texts(path, texts):
    with path.open("w") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    return path

"""Measuring whole commands."""

import json
import os
import subprocess
import tempfile
import time
from typing import NamedTuple


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory, as Linux counts it
    output: str


def measure(*command):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([*map(str, command)], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
        return Measured(seconds, usage.ru_maxrss * 1024 / 1e6, output.read())


def write_texts(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path

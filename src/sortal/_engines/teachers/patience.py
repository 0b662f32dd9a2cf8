"""How long a teacher may take over an answer."""

import os
from contextlib import suppress

from sortal._io.messages import InputError

VARIABLE = "SORTAL_TEACHER_TIMEOUT"
_USUAL_SECONDS = 60.0  # enough for a local server to load its model, and then to answer
_MOST_SECONDS = 86_400  # timers overflow on much more


def timeout_seconds() -> float:
    if not (given := os.environ.get(VARIABLE, "").strip()):
        return _USUAL_SECONDS
    with suppress(ValueError):
        if float(given) > 0:
            return min(float(given), _MOST_SECONDS)
    raise InputError(f"{VARIABLE} must be a number of seconds above 0, not {given!r}.")

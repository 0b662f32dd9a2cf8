"""The `sortal` command."""

import atexit
import gc
import os
import signal
import sys
import warnings

from sortal._apps.command.commands import app
from sortal._apps.command.terminal import prepare_streams, say
from sortal._io.messages import InputError, Notice


def main() -> None:
    """Exit with 0 when done, 2 when the user's input is at fault, and 1 otherwise."""
    # Imports and rows make many objects and few cycles, so searching for those often is wasted.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # and so is a last search, just before the process ends
    prepare_streams()
    warnings.simplefilter("default", Notice)
    warnings.showwarning = lambda message, *_: say("Note: ", message)
    # Unwinding removes the half-written file, as after Ctrl-C.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="sortal")
    except InputError as error:
        say("Error: ", error)
        sys.exit(2)
    except OSError as error:  # a full disk, say
        place = f": {os.fsdecode(error.filename)}" if error.filename else ""
        say(f"Error: {error.strerror or error}{place}. Nothing was left half-written.")
        # What a library left open fails again as it is collected, for the same cause.
        sys.unraisablehook = lambda _: None
        sys.exit(1)
    finally:
        signal.signal(signal.SIGTERM, earlier)

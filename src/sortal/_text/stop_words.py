"""scikit-learn's English stop words, without the second that importing scikit-learn takes."""

import runpy
from importlib.util import find_spec
from pathlib import Path


def _read_stop_words() -> frozenset[str]:
    """The list has a file to itself, which imports nothing."""
    package = find_spec("sklearn")
    assert package is not None
    file = Path(str(package.origin)).parent / "feature_extraction" / "_stop_words.py"
    return frozenset(runpy.run_path(str(file))["ENGLISH_STOP_WORDS"])


ENGLISH_STOP_WORDS = _read_stop_words()

"""English words that name no topic."""

import runpy
from importlib.util import find_spec
from pathlib import Path


def _read_stop_words() -> frozenset[str]:
    """scikit-learn's, from their own file, since importing the package takes a second."""
    package = find_spec("sklearn")
    assert package is not None
    file = Path(str(package.origin)).parent / "feature_extraction" / "_stop_words.py"
    return frozenset(runpy.run_path(str(file))["ENGLISH_STOP_WORDS"])


ENGLISH_STOP_WORDS = _read_stop_words()

# scikit-learn's list has a few words that name topics, and lacks the halves of contractions.
_TOPICAL = {"bill", "fire", "interest", "system", "call", "amount", "top", "empty"}
_LACKING = {
    "don",
    "doesn",
    "didn",
    "isn",
    "wasn",
    "won",
    "does",
    "did",
    "just",
    "said",
    "quot",
    "got",
}
STOP_WORDS = (ENGLISH_STOP_WORDS - _TOPICAL) | _LACKING

# Praise, blame and filler, which any topic's texts may have.
_VAGUE = (
    "good great best better nice lovely fine excellent amazing awesome wonderful perfect "
    "fantastic brilliant superb love loved like liked happy pleased thanks thank "
    "bad worse worst poor awful terrible horrible hate disappointed disappointing "
    "really quite pretty extremely absolutely totally actually lot lots bit little "
    "want wanted need needed needs know think thought going went came come make makes "
    "thing things way hello dear regards says say tell told getting gets took new "
)
VAGUE_WORDS = frozenset(_VAGUE.split())

"""The labels in a cell that Label Studio or Argilla exported."""

from collections import Counter
from typing import Any

from sortal._io.messages import Advice, InputError, Option, listed

_CHOSEN = ("choices", "taxonomy", "labels")  # where a result of Label Studio has its labels
_KEYS = {*_CHOSEN, "result", "value", "values"}
_UNFINISHED = ("discarded", "draft")  # Argilla's statuses

Answer = tuple[Any, ...]


def is_annotation(cell: object) -> bool:
    if isinstance(cell, list):
        return bool(cell) and all(isinstance(x, list) or is_annotation(x) for x in cell)
    if not isinstance(cell, dict):
        return False
    return not _KEYS.isdisjoint(cell) or all(x == [] or is_annotation(x) for x in cell.values())


def annotated_labels(cell: Any) -> list[Any] | None:
    """The answer that most people gave. It is None if nobody gave one, or on a tie."""
    if isinstance(cell, dict) and _KEYS.isdisjoint(cell):  # Argilla's, by question
        cell = _take_only_question(cell, "responses") or []
    people = cell if isinstance(cell, list) else [cell]
    people = [person for person in people if not _is_withdrawn(person)]
    trusted = [x for x in people if isinstance(x, dict) and x.get("ground_truth")]
    answers = [answer for answer in map(_read_answer, trusted or people) if answer is not None]
    votes = Counter(frozenset(answer) for answer in answers).most_common(2)
    if not votes or (len(votes) > 1 and votes[0][1] == votes[1][1]):
        return None
    return next(list(answer) for answer in answers if frozenset(answer) == votes[0][0])


def _is_withdrawn(person: object) -> bool:
    return isinstance(person, dict) and bool(
        person.get("was_cancelled") or person.get("status") in _UNFINISHED
    )


def _take_only_question(questions: dict[str, Any], column: str) -> Any:
    if len(questions) > 1:
        paths = listed(f"{column}.{name}" for name in questions)
        raise InputError(
            "The gold labels answer several questions.",
            Advice("Give ", Option("gold"), f" one of: {paths}."),
        )
    return next(iter(questions.values()), None)


def _read_answer(value: Any) -> Answer | None:
    """One person's labels."""
    if isinstance(value, list):
        return tuple(dict.fromkeys(label for item in value for label in _read_answer(item) or ()))
    if not isinstance(value, dict):
        return None if value is None else (value,)
    results = value.get("result")
    if isinstance(results, list):
        questions: dict[str, list[Any]] = {}
        for result in results:
            if isinstance(result, dict) and _read_answer(result) is not None:
                questions.setdefault(str(result.get("from_name")), []).append(result)
        return _read_answer(_take_only_question(questions, "annotations") or [])
    if isinstance(value.get("values"), dict):
        return _read_answer(_take_only_question(value["values"], "responses.values"))
    paths = value.get("taxonomy")
    if isinstance(paths, list):  # each runs from the root to a label
        return _read_answer([path[-1:] if isinstance(path, list) else path for path in paths])
    return _read_answer(next((value[key] for key in (*_CHOSEN, "value") if key in value), None))

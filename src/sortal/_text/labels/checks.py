"""The checks that a set of labels has to pass."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sortal._io.messages import Advice, InputError, Key, listed, notify
from sortal._text.labels.label import (
    Label,
    as_answer,
    as_words,
    catch_alls_among,
    check_how_many,
    has_catch_all_name,
    is_catch_all,
    keys,
)


def check_labels(labels: Sequence[Label]) -> list[Label]:
    """The labels in order, with the catch-all last and `other` settled as True or False."""
    if not labels:
        raise InputError("There are no labels. Name the categories to sort the texts into.")
    check_how_many(len(labels))
    _refuse_twins(labels)
    groups: dict[str, list[Label]] = {}
    for label in labels:
        groups.setdefault(label.group, []).append(label)
    settled = [label for members in groups.values() for label in _settle_catch_all(members)]
    return sorted(settled, key=lambda label: (is_catch_all(label), label.name, label.group))


def _settle_catch_all(group: list[Label]) -> list[Label]:
    where = f" of the group {group[0].group!r}" if group[0].group else ""
    others = [label.name for label in group if label.other]
    if not others:
        ordinary = {label.name for label in group if label.other is False}
        names = [x.name for x in group if not (x.name in ordinary and has_catch_all_name(x.name))]
        others = [name for name in catch_alls_among(names) if name not in ordinary]
        if len(others) == 1:
            notify(
                f"{others[0]!r} is treated as the catch-all{where}, for texts that fit no other "
                "label.",
                Advice(
                    "Give it ", Key("other", False), " in a labels file to make it an ordinary one."
                ),
                code="catch_all",
            )
    if len(others) > 1:
        raise InputError(
            f"There can be one catch-all label{where}, and there are {len(others)}: "
            f"{listed(others)}. Keep one.",
            Advice("The rest can be ordinary labels, with ", Key("other", False), "."),
        )
    return [replace(label, other=label.name in others) for label in group]


def _refuse_twins(labels: Sequence[Label]) -> None:
    twice = [key for key, uses in Counter(keys(labels)).items() if uses > 1]
    if twice:
        raise InputError(f"The label {twice[0]!r} is given twice. Remove one.")
    meanings: dict[object, Label] = {}
    answers: dict[str, Label] = {}
    for label in labels:
        words = as_words(label.name).lower()
        meaning = (words, label.group, label.description, label.keywords, label.examples)
        twin = meanings.setdefault(meaning, label)
        if twin is not label:
            raise InputError(
                f"The labels {twin.name!r} and {label.name!r} read the same. "
                "Remove one, or describe how they differ."
            )
        for answer in label.matches:
            twin = answers.setdefault(as_answer(answer), label)
            if twin is not label:
                raise InputError(
                    f"Both {twin.name!r} and {label.name!r} match {answer!r}. Remove it from one."
                )

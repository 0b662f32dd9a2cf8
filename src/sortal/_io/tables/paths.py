"""Cells inside cells, named by a path such as data.text or comments.0.body."""

from collections.abc import Iterator
from typing import Any

from sortal._io.tables.cells import unpacked
from sortal._io.tables.table import Row

_MOST_ITEMS = 5  # of a list, that are searched for paths
_ANNOTATIONS = "annotations"  # Label Studio's


def cell_of(row: Row, column: str) -> Any:
    """The cell of a column that `find_column` or `text_columns` gave, which may be a path."""
    if column in row:
        # A task that nobody has annotated has no answer, which is not the answer "no tags".
        return None if column == _ANNOTATIONS and row[column] == [] else row[column]
    return _follow_path(row, column)


def _follow_path(value: Any, path: str) -> Any:
    """In a list, a number picks an item, and a key is taken from the first item that has it."""
    value = unpacked(value)
    if isinstance(value, list):
        step, _, rest = path.partition(".")
        if step.isdecimal():
            item = value[int(step)] if int(step[:9]) < len(value) else None
            return _follow_path(item, rest) if rest else item
        answers = _find_answers(path, value)
        if answers:
            return answers
        return _take_first(_follow_path(item, path) for item in value)
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    # A key may have dots of its own.
    cuts = (at for at, letter in enumerate(path) if letter == "." and path[:at] in value)
    return _take_first(_follow_path(value[path[:at]], path[at + 1 :]) for at in cuts)


def _take_first(values: Iterator[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _get_results(annotation: object) -> list[Row]:
    results = annotation.get("result") if isinstance(annotation, dict) else None
    return [x for x in results if isinstance(x, dict)] if isinstance(results, list) else []


def _find_answers(question: str, annotations: list[Any]) -> list[Row]:
    """Label Studio's annotations, with only the results of one of its questions."""
    answers = []
    for annotation in annotations:
        results = [x for x in _get_results(annotation) if x.get("from_name") == question]
        if results:
            answers.append(annotation | {"result": results})
    return answers


def paths_in(value: Any, path: str, *, in_list: bool = False) -> Iterator[tuple[str, Any, bool]]:
    """Each path below `path`, with its value and whether a list lies on the way to it."""
    value = unpacked(value)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}", inner, in_list
            if not isinstance(inner, str):
                yield from paths_in(inner, f"{path}.{key}", in_list=in_list)
    elif isinstance(value, list):
        for item in value[:_MOST_ITEMS]:
            for result in _get_results(item):
                question = result.get("from_name")
                if isinstance(question, str):
                    yield f"{path}.{question}", None, True
            if not isinstance(item, str):
                yield from paths_in(item, path, in_list=True)

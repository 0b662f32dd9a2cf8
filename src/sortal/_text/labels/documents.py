"""The YAML and JSON in which people write labels and questions, read as the text that was typed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from sortal._io.messages import InputError
from sortal._io.tables.sources import Source
from sortal._text.labels.label import check_how_many

SUFFIXES = (".yaml", ".yml", ".json")
_MAX_BYTES = 10 << 20  # YAML is slow to read
_MAX_DEPTH = 20  # far more than labels or questions need
# Aliases of aliases let a few lines stand for billions of values.
_MAX_REPEATED = 1_000_000
_LONGEST_VALUE = 200_000  # without quotes: which is how YAML reads a file of one name a line
TRUTHS = {
    **dict.fromkeys(["true", "yes", "y", "on", "1", "x"], True),
    **dict.fromkeys(["false", "no", "n", "off", "0"], False),
}
NULLS = ("", "null", "~")


def open_small_file(path: Path, what: str, name: str = "") -> Source:
    """`what` it is, for a message: "labels file"."""
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"The {what} {path} {problem}. Give the path of a file.")
    if path.stat().st_size <= _MAX_BYTES:
        source = Source.at(path, name)
        if source.size() <= _MAX_BYTES:  # once it is unpacked
            return source
    raise InputError(f"{name or path} is too large for a {what}: the limit is 10 MB.")


def read_document(source: Source) -> object:
    """Numbers, and in YAML all values, are strings: so yes, no and 2024 stay as they were typed."""
    text = "".join(source.text.lines())
    with _explain_errors(source.path):
        if source.suffix == ".json":
            return json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_make_mapping)
        return yaml.load(text, _TextLoader)


@contextmanager
def _explain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:  # whose own words quote the line, which may hold a key
        marks = [(error.context, error.context_mark), (error.problem, error.problem_mark)]
        cause = ", ".join(
            f"{what} at line {mark.line + 1}, column {mark.column + 1}" if mark else what
            for what, mark in marks
            if what
        )
        raise InputError(f"{path} is not well formed: {cause}.") from error
    except (yaml.YAMLError, json.JSONDecodeError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"{path} is not well formed: {cause}") from error
    except RecursionError:
        raise InputError(f"{path} is nested too deeply: the limit is {_MAX_DEPTH}.") from None
    except InputError as error:
        raise InputError(f"{path}: ", error) from error


def _make_mapping(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    """Like dict, which would silently keep only the last of two entries with one name."""
    check_how_many(len(pairs))
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise InputError("A name that holds brackets or braces needs quotes.")
        if key in mapping:
            raise InputError(f"{key!r} is given twice. Remove one.")
        mapping[key] = value
    return mapping


class _TextLoader(yaml.BaseLoader):
    """It checks the limits as it goes, since YAML is slow to read."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._keys: list[object] = []  # that lead to the node that is being read
        self._sizes: dict[int, int] = {}  # of each node, with its aliases written out
        self._written = self._repeated = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        if len(self._keys) >= _MAX_DEPTH:
            raise RecursionError
        if len(self._keys) == 1 or self._keys[-1:] == ["labels"]:
            check_how_many(len(parent.value))
        is_alias = self.check_event(yaml.AliasEvent)
        before = self._written + self._repeated
        self._keys.append(getattr(index, "value", None))
        node = super().compose_node(parent, index)
        self._keys.pop()
        if is_alias:
            self._repeated += self._sizes.get(id(node), 0)
            if self._repeated > _MAX_REPEATED:
                raise InputError(f"Its aliases repeat more than {_MAX_REPEATED:,} values.")
        else:
            self._written += 1
            self._sizes[id(node)] = self._written + self._repeated - before
        return node

    def scan_plain_spaces(self, indent: int, start_mark: Any) -> Any:
        if self.index - start_mark.index > _LONGEST_VALUE:
            raise InputError(
                f"The value at line {start_mark.line + 1} runs past the limit of "
                f"{_LONGEST_VALUE:,} characters. In YAML, start each label with '- '."
            )
        return super().scan_plain_spaces(indent, start_mark)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return _make_mapping(self.construct_pairs(node, deep))

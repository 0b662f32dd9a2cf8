"""A fitted model's parts, as a manifest's entries and their arrays.

A part is a dataclass. Its field `weights` is stored as the array `<role>.weights`, and any plain
field in the part's entry. So these classes' fields are the model format: see docs/formats.md.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders import EncoderSpec
from sortal._methods.claret import RivalsHead
from sortal._methods.correction import Correction, Lessons
from sortal._methods.cosines import CosineHead
from sortal._methods.drift import Collection
from sortal._methods.head import Head, Linear
from sortal._methods.student import Student
from sortal._methods.topics import TopicHead
from sortal._text.cleaning import Boilerplate

Arrays = dict[str, NDArray[Any]]

_TYPES: dict[str, type] = {
    "encoder": EncoderSpec,
    "linear": Linear,
    "head": Head,
    "topics": TopicHead,
    "cosines": CosineHead,
    "rivals": RivalsHead,
    "boilerplate": Boilerplate,
    "student": Student,
    "collection": Collection,
    "lessons": Lessons,
    "correction": Correction,
}
_NAMES = {kind: name for name, kind in _TYPES.items()}


def pack(part: Any, role: str, arrays: Arrays) -> dict[str, Any]:
    """The part's entry. Its arrays are put into `arrays`."""
    entry: dict[str, Any] = {"type": _NAMES[type(part)]}
    for name in (field.name for field in fields(part) if field.compare):
        value = getattr(part, name)
        if isinstance(value, np.ndarray):
            arrays[f"{role}.{name}"] = value
        else:
            entry[name] = pack(value, f"{role}.{name}", arrays) if is_dataclass(value) else value
    return entry


def unpack(entry: Mapping[str, Any], role: str, arrays: Arrays) -> Any:
    kind, values = _TYPES[entry["type"]], {}
    for name in (field.name for field in fields(kind) if field.compare):
        if (key := f"{role}.{name}") in arrays:
            values[name] = arrays[key]
        elif name in entry:
            value = entry[name]
            values[name] = unpack(value, key, arrays) if isinstance(value, dict) else value
            if not _suits(values[name], get_type_hints(kind)[name]):
                raise TypeError(f"{key} cannot be {value!r:.40}")
    return kind(**values)


def _suits(value: object, declared: Any) -> bool:
    options = get_args(declared) if isinstance(declared, UnionType) else (declared,)
    return type(value) in options or (type(value) is int and float in options)

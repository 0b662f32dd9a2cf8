"""The saved format, name by name. docs/files.md describes it.

The names in quotes are in users' files, and never change. The attributes beside them may.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal._engines.encoders import EncoderFiles, EncoderSpec
from sortal._engines.judge_states import JudgeSpec
from sortal._methods.claret import RivalsHead
from sortal._methods.clauses import ClauseHead
from sortal._methods.correction import Correction
from sortal._methods.cosines import CosineHead
from sortal._methods.drift import Collection
from sortal._methods.head import Head, Linear
from sortal._methods.neighbourhood import Neighbourhood
from sortal._methods.reach import Reach
from sortal._methods.remarks import Resemblance
from sortal._methods.student import Student
from sortal._methods.tag_head import TagHead
from sortal._methods.topics import TopicHead
from sortal._methods.views import ViewKernel
from sortal._model.calibrator import Calibrator
from sortal._model.lessons import Lessons
from sortal._model.migrations import upgrade_arrays, upgrade_manifest, upgrade_model
from sortal._model.model import Model
from sortal._model.passage_scorer import PassageScorer
from sortal._model.rules import OneCriterion, OneLabel
from sortal._model.scorer import TextScorer
from sortal._model.sentiment import Sentiment
from sortal._model.verdict import Verdict
from sortal._model.view_tables import ViewTable, ViewTables
from sortal._text.cleaning import Boilerplate
from sortal._text.labels import as_label

VERSION = 3
Arrays = dict[str, NDArray[Any]]
_ARRAY = np.ndarray
_NUMBER = (int, float)


class Saved(NamedTuple):
    manifest: dict[str, Any]
    arrays: Arrays
    encoder: EncoderFiles | None
    judge: EncoderFiles | None = None


class TooNewError(ValueError):
    """It holds something that only a later release knows."""


# For each type of part: its class, and for each saved name its attribute and what it may hold.
# An array is saved as `<role>.<name>`, and anything else in the part's entry. A name that a file
# lacks takes its attribute's default.
PARTS: dict[str, tuple[type, dict[str, tuple[str, Any]]]] = {
    "encoder": (
        EncoderSpec,
        {
            "id": ("id", str),
            "revision": ("revision", str),
            "precision": ("precision", str),
            "pooling": ("pooling", str),
            "prompt": ("prompt", str),
            "max_tokens": ("max_tokens", int),
            "english_only": ("english_only", bool),
            "calibrated": ("calibrated", bool),
        },
    ),
    "linear": (
        Linear,
        {
            "centre": ("centre", _ARRAY),
            "weights": ("weights", _ARRAY),
            "biases": ("biases", _ARRAY),
        },
    ),
    "head": (
        Head,
        {
            "named": ("named", Linear),
            "temperature": ("temperature", _NUMBER),
            "nearness": ("nearness", (Linear, NoneType)),
        },
    ),
    "topics": (
        TopicHead,
        {
            "general": ("general", _ARRAY),
            "decoys": ("decoys", _ARRAY),
            "weights": ("weights", _ARRAY),
            "biases": ("biases", _ARRAY),
            "thresholds": ("thresholds", _ARRAY),
        },
    ),
    "clauses": (
        ClauseHead,
        {
            "general": ("general", _ARRAY),
            "decoys": ("decoys", _ARRAY),
            "weights": ("weights", _ARRAY),
            "biases": ("biases", _ARRAY),
            "thresholds": ("thresholds", _ARRAY),
        },
    ),
    "tags": (
        TagHead,
        {
            "weights": ("weights", _ARRAY),
            "biases": ("biases", _ARRAY),
            "thresholds": ("thresholds", _ARRAY),
            "remarks": ("remarks", Linear),
            "remark_effects": ("remark_effects", _ARRAY),
        },
    ),
    "resemblance": (
        Resemblance,
        {
            "centre": ("centre", _ARRAY),
            "examples": ("examples", _ARRAY),
            "coefficients": ("coefficients", _ARRAY),
        },
    ),
    "cosines": (
        CosineHead,
        {
            "topics": ("topics", _ARRAY),
            "text_embedding": ("text_embedding", str),
            "cut": ("threshold", _NUMBER),
        },
    ),
    "rivals": (RivalsHead, {"classifier": ("classifier", Head)}),
    "boilerplate": (Boilerplate, {"lines": ("lines", _ARRAY), "rules": ("rules", int)}),
    "collection": (
        Collection,
        {
            "count": ("count", int),
            "mean": ("mean", _ARRAY),
            "variance": ("variance", _NUMBER),
            "variance_squared": ("variance_squared", _NUMBER),
            "sample": ("sample", _ARRAY),
            "projection": ("projection", (_ARRAY, NoneType)),
        },
    ),
    "calibrator": (Calibrator, {"slope": ("slope", _NUMBER), "bias": ("bias", _NUMBER)}),
    "lessons": (
        Lessons,
        {
            "digests": ("digests", _ARRAY),
            "vectors": ("vectors", _ARRAY),
            "truths": ("truths", _ARRAY),
            "untaught": ("untaught", _ARRAY),
            "sources": ("sources", _ARRAY),
            "weights": ("weights", _ARRAY),
            "teachers": ("teachers", _ARRAY),
            "overruled": ("overruled", _ARRAY),
        },
    ),
    "judge": (JudgeSpec, {"id": ("id", str), "revision": ("revision", str)}),
    "view_table": (ViewTable, {"digests": ("digests", _ARRAY), "features": ("features", _ARRAY)}),
    "view_tables": (
        ViewTables,
        {
            "middle": ("middle", (ViewTable, NoneType)),
            "words": ("words", (ViewTable, NoneType)),
            "judge": ("judge", (ViewTable, NoneType)),
        },
    ),
    "view_kernel": (
        ViewKernel,
        {
            "weight": ("weight", _NUMBER),
            "mean": ("mean", _ARRAY),
            "scale": ("scale", _ARRAY),
            "anchors": ("anchors", _ARRAY),
        },
    ),
    "reach": (
        Reach,
        {
            "points": ("points", _ARRAY),
            "beyond": ("beyond", _NUMBER),
            "within": ("within", _NUMBER),
            "far_from_labels": ("far_from_labels", _NUMBER),
        },
    ),
    "correction": (
        Correction,
        {
            "trust": ("trust", _NUMBER),
            "centre": ("centre", _ARRAY),
            "anchors": ("anchors", _ARRAY),
            "coefficients": ("coefficients", _ARRAY),
            "projection": ("projection", (_ARRAY, NoneType)),
            "vector_weight": ("vector_weight", _NUMBER),
            "middle": ("middle", (ViewKernel, NoneType)),
            "words": ("words", (ViewKernel, NoneType)),
            "judge": ("judge", (ViewKernel, NoneType)),
            "prior": ("prior", (Linear, NoneType)),
        },
    ),
    "neighbourhood": (
        Neighbourhood,
        {
            "centre": ("centre", _ARRAY),
            "projection": ("projection", _ARRAY),
            "points": ("points", _ARRAY),
            "votes": ("votes", _ARRAY),
            "strength": ("strength", _NUMBER),
        },
    ),
    "sentiment": (
        Sentiment,
        {
            "head": ("head", Linear),
            "digests": ("digests", _ARRAY),
            "answers": ("answers", _ARRAY),
            "checked": ("checked", int),
            "agreed": ("agreed", int),
            "defers_to_sentence": ("defers_to_sentence", bool),
        },
    ),
    "student": (
        Student,
        {
            "mean": ("mean", _ARRAY),
            "weights": ("weights", _ARRAY),
            "tokens": ("tokens", _ARRAY),
            "rows": ("rows", _ARRAY),
            "mapping": ("mapping", _ARRAY),
            "agreement": ("agreement", (*_NUMBER, NoneType)),
            "cut_off": ("cut_off", (*_NUMBER, NoneType)),
            "roles": ("roles", (_ARRAY, NoneType)),
        },
    ),
}
_TYPES = {kind: name for name, (kind, _) in PARTS.items()}
# Each role's attribute of the model. The role "head" is the scorer's.
_ROLES = {
    "encoder": "encoder",
    "collection": "collection",
    "cleaning": "cleaning",
    "calibrator": "calibrator",
    "lessons": "lessons",
    "correction": "correction",
    "view_correction": "view_correction",
    "view_tables": "view_tables",
    "judge": "judge",
    "reach": "reach",
    "non_answers": "non_answers",
    "neighbourhood": "neighbourhood",
    "student": "student",
    "sentiment": "sentiment",
}
LABEL_FIELDS = {
    "name": "name",
    "description": "description",
    "keywords": "keywords",
    "examples": "examples",
    "group": "group",
    "other": "other",
    "matches": "matches",
    "formerly": "formerly",
    "code": "code",
}
# Each option's keyword of the estimator. The last five are a tagger's alone.
OPTIONS = {
    "method": "method",
    "corpus": "corpus",
    "fine_tune": "fine_tune",
    "clean": "clean",
    "speed": "speed",
    "min_confidence": "min_confidence",
    "seed": "seed",
    "teacher": "teacher",
    "question": "question",
    "sentiment": "sentiment",
    "text_embedding": "text_embedding",
    "topic_embedding": "topic_embedding",
    "threshold": "threshold",
    "min_keywords": "min_keywords",
}


def as_saved(model: Model) -> Saved:
    arrays: Arrays = {}
    parts = {role: getattr(model, name) for role, name in _ROLES.items()}
    parts["head"] = model.scorer.head
    manifest = {
        "version": VERSION,
        "kind": model.rule.kind,
        "columns": list(model.columns),
        "verdict": model.verdict.as_saved(),
        "untaught_verdict": model.untaught_verdict.as_saved(),
        "options": {name: model.options[x] for name, x in OPTIONS.items() if x in model.options},
        "labels": [
            {name: getattr(label, attribute) for name, attribute in LABEL_FIELDS.items()}
            for label in model.labels
        ],
        "parts": [
            {"role": role, **_packed(part, role, arrays)}
            for role, part in parts.items()
            if part is not None
        ],
    }
    return Saved(manifest, arrays, model.encoder.files, model.judge.files if model.judge else None)


def from_saved(saved: Saved) -> Model:
    """A manifest that has been altered raises LookupError, TypeError or the like."""
    manifest, arrays, files, judge_files = saved
    if manifest["version"] > VERSION:
        raise TooNewError(
            f"has format version {manifest['version']}, which is newer than {VERSION}"
        )
    arrays = upgrade_arrays(manifest["version"], arrays)
    manifest = upgrade_manifest(manifest)
    options = _renamed(manifest["options"], OPTIONS, "option")
    labels = [as_label(_renamed(x, LABEL_FIELDS, "field of a label")) for x in manifest["labels"]]
    parts = {entry["role"]: _unpacked(entry, entry["role"], arrays) for entry in manifest["parts"]}
    head, parts = parts.pop("head"), _renamed(parts, _ROLES, "part")
    parts["encoder"] = replace(parts["encoder"], files=files)
    if "judge" in parts:
        parts["judge"] = replace(parts["judge"], files=judge_files)
    parts["columns"] = tuple(map(str, manifest["columns"]))
    parts["verdict"] = Verdict.from_saved(manifest["verdict"])
    parts["untaught_verdict"] = Verdict.from_saved(manifest["untaught_verdict"])
    if manifest["kind"] == "classifier":
        model = Model(options, scorer=TextScorer(head), rule=OneLabel(labels), **parts)
    elif manifest["kind"] == "finder":
        model = Model(options, scorer=TextScorer(head), rule=OneCriterion(labels), **parts)
    elif manifest["kind"] == "tagger":
        scorer = PassageScorer(head, labels, options["min_keywords"])
        rule = scorer.rule.taught() if "correction" in parts else scorer.rule
        model = Model(options, scorer=scorer, rule=rule, **parts)
    else:
        raise TooNewError(f"is of the unknown kind {manifest['kind']!r:.40}")
    if model.scorer.score_vectors(model.collection.mean[None]).shape != (1, len(labels)):
        raise ValueError("the labels do not match the head")
    return upgrade_model(manifest["version"], model)


def fingerprint(model: Model) -> bytes:
    manifest, arrays, *_ = as_saved(model)
    content = hashlib.sha256(json.dumps(manifest).encode())
    for array in arrays.values():
        content.update(array.tobytes())
    return content.digest()


def _renamed(saved: Mapping[str, Any], names: Mapping[str, Any], what: str) -> dict[str, Any]:
    unknown = saved.keys() - names.keys()
    if unknown:
        raise TooNewError(f"has the unknown {what} {min(unknown)!r:.40}")
    return {names[name]: value for name, value in saved.items()}


def _packed(part: object, role: str, arrays: Arrays) -> dict[str, Any]:
    """The part's entry. Its arrays are put into `arrays`."""
    entry: dict[str, Any] = {"type": _TYPES[type(part)]}
    for name, (attribute, _) in PARTS[entry["type"]][1].items():
        value, key = getattr(part, attribute), f"{role}.{name}"
        if isinstance(value, np.ndarray):
            arrays[key] = value
        else:
            entry[name] = _packed(value, key, arrays) if type(value) in _TYPES else value
    return entry


def _unpacked(entry: Mapping[str, Any], role: str, arrays: Arrays) -> Any:
    if entry["type"] not in PARTS:
        raise TooNewError(f"has a part of the unknown type {entry['type']!r:.40}")
    kind, fields = PARTS[entry["type"]]
    saved = {name: value for name, value in entry.items() if name not in ("role", "type")}
    for key, array in arrays.items():
        owner, _, name = key.rpartition(".")
        if owner == role:
            saved[name] = array
    attributes = _renamed(saved, {name: field[0] for name, field in fields.items()}, "field")
    for name in saved:
        attribute, allowed = fields[name]
        if isinstance(saved[name], dict):
            attributes[attribute] = _unpacked(saved[name], f"{role}.{name}", arrays)
        if not isinstance(attributes[attribute], allowed):
            raise TypeError(f"{role}.{name} cannot be {saved[name]!r:.40}")
    return kind(**attributes)

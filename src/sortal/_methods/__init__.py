"""Vectors and labels in, a fitted head out."""

from collections.abc import Callable

from sortal._methods.auto import fit_auto
from sortal._methods.evidence import Evidence
from sortal._methods.head import Head
from sortal._methods.similarity import fit_similarity

__all__ = ["METHODS", "Evidence"]

METHODS: dict[str, Callable[[Evidence], Head]] = {"auto": fit_auto, "similarity": fit_similarity}

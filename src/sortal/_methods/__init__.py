"""The mathematics: arrays in, arrays out."""

from sortal._methods.evidence import Evidence

__all__ = ["Evidence"]

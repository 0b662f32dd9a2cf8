"""Defaults that the command's help shows, kept apart so that it loads nothing heavy."""

ENCODER = "intfloat/e5-small-v2"
# Accuracy on long texts rises up to here and no further: see benchmarks/accuracy/length.py.
MAX_TOKENS = 256

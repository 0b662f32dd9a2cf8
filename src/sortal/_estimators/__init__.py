"""Classifier, Tagger and pipeline, and the steps of their `fit`."""

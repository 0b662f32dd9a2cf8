"""Measurements of Sortal. Run one from the repository's root: python -m benchmarks.NAME DATA"""

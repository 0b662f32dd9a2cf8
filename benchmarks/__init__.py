"""Measurements of Sortal, in a folder for each question that they answer.

Run one from the repository's root: python -m benchmarks.FOLDER.NAME DATA
"""

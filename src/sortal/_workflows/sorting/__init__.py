"""Sorting whole files: in chunks, with flat memory, here or on a cluster, and able to resume."""

from sortal._workflows.sorting.columns import Added
from sortal._workflows.sorting.files import Saving, fit_and_sort, sort
from sortal._workflows.sorting.job import Outcome, Output

__all__ = ["Added", "Outcome", "Output", "Saving", "fit_and_sort", "sort"]

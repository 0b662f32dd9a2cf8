"""Work on whole files: in chunks, with flat memory, here or on a cluster, and able to resume."""

from sortal._workflows.sorting.columns import Added
from sortal._workflows.sorting.job import Job
from sortal._workflows.sorting.summary import Digest

__all__ = ["Added", "Digest", "Job"]

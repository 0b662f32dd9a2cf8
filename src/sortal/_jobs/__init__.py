"""Work on whole files: in chunks, with flat memory, here or on a cluster, and able to resume."""

from sortal._jobs.added import Added
from sortal._jobs.digest import Digest
from sortal._jobs.sorting import Job

__all__ = ["Added", "Digest", "Job"]

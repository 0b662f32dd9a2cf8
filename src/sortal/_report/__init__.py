"""One self-contained page about a file of predictions."""

from sortal._report.findings import evident_periods, look_at
from sortal._report.page import report

__all__ = ["evident_periods", "look_at", "report"]

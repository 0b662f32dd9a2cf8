"""A notice fails a test unless the test expects it, or allows it as beside the point."""

import pytest

# Each matches the start of one kind of notice.
DOUBT = "(Question .*)?(On texts that it|Do not (use|rely)|These answers have not|The tags passed)"
ASKED = r"Asked |Up to |With \d+% confidence"
UNLABELLED = r"No text, and|A non-answer|Below min_confidence|Skipped \d"
CATCH_ALL = ".* is treated as the catch-all"


def allows(*kinds):
    return pytest.mark.filterwarnings(f"ignore:{'|'.join(kinds)}:sortal.Notice")

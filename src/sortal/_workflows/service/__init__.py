"""What the server asks of the library: a model that stays current, and a teacher held to a cap."""

from sortal._estimators.base import Estimator
from sortal._workflows.service.answers import Answer, Outcome, Request
from sortal._workflows.service.service import MOST_JOINED, Service
from sortal._workflows.standby_teacher import USUAL_TOTAL_BUDGET

__all__ = [
    "MOST_JOINED",
    "USUAL_TOTAL_BUDGET",
    "Answer",
    "Estimator",
    "Outcome",
    "Request",
    "Service",
]

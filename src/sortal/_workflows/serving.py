"""The earlier name of `service`."""

from sortal._workflows.service import Estimator, Service

__all__ = ["Estimator", "Service"]

"""A real server, on a thread of the test's own process."""

from contextlib import contextmanager

import bench
import httpx
from prometheus_client.parser import text_string_to_metric_families

from sortal._workflows.service import Service


@contextmanager
def running(model, workspace, token=None, serving=None, **asking):
    """A client of a server that runs on a thread of this process."""
    options = {"threads": 2, "device": "cpu", "cache": True}
    service = Service(model, options, {}, asking, own_encoder=True, **serving or {})
    with (
        bench.running(service, workspace, token) as address,
        httpx.Client(base_url=address, timeout=120) as client,
    ):
        yield client


def metrics(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return {(x.name, *x.labels.values()): x.value for family in families for x in family.samples}

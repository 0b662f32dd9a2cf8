"""A real server, on a thread of the test's own process."""

import socket
import threading
from contextlib import contextmanager

import httpx
from prometheus_client.parser import text_string_to_metric_families

from sortal._apps.api import Access, application, server_for
from sortal._workflows.service import Service


@contextmanager
def running(model, workspace, token=None, serving=None, **asking):
    """A client of a server that runs on a thread of this process."""
    options = {"threads": 2, "device": "cpu", "cache": True}
    service = Service(model, options, {}, asking, own_encoder=True, **serving or {})
    server = server_for(application(service, workspace, Access("127.0.0.1", token)))
    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            with httpx.Client(base_url=address, timeout=120) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def metrics(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return {(x.name, *x.labels.values()): x.value for family in families for x in family.samples}

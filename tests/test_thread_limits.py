"""A call that bounds the libraries' threads leaves the caller's program as it found it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from conftest import TOPICS
from notices import ASKED, allows
from threadpoolctl import threadpool_info

import sortal
from sortal._engines.encoders import open_encoder, resolve


def pool_sizes():
    """Of the pools that the process shares. OpenMP, and a BLAS on it, has one for each thread."""
    pools = [x for x in threadpool_info() if x.get("threading_layer", "openmp") != "openmp"]
    return {x["filepath"]: x["num_threads"] for x in pools}


@allows(ASKED)
def test_calls_that_overlap_and_end_in_the_order_they_began(tiny, tickets):
    began, may_end = [threading.Event() for _ in "ab"], [threading.Event() for _ in "ab"]

    def fit(at):
        def teacher(texts):
            began[at].set()
            assert may_end[at].wait(120)
            return ["billing"] * len(texts)

        options = tiny | {"teacher": teacher, "budget": 5, "threads": 1}
        sortal.Classifier(TOPICS, **options).fit(tickets[0])

    before, calls = pool_sizes(), []
    if max(before.values(), default=1) == 1:
        pytest.skip("no pool here has more than one thread")
    with ThreadPoolExecutor() as pool:
        for at in range(2):
            calls.append(pool.submit(fit, at))
            assert began[at].wait(120)
        during = pool_sizes()
        for call, event in zip(calls, may_end, strict=True):
            event.set()
            call.result()
    assert {*during.values()} == {1}
    assert before.items() <= pool_sizes().items()


@pytest.mark.slow
def test_torch_keeps_the_callers_setting(tiny):
    torch = pytest.importorskip("torch")
    spec = resolve(tiny["encoder"], precision="fp32", prompt="", max_tokens=None)
    before = torch.get_num_threads()
    on_torch = open_encoder(replace(spec, pooling="model"), threads=before + 1, cache=False)
    on_torch.encode(["A late parcel"])
    assert torch.get_num_threads() == before

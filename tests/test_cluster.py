"""Real Dask clusters, on 127.0.0.1 alone."""

import socket
from pathlib import Path

import psutil
import pytest
from conftest import TICKETS, start_sortal, varied, wait_until

import sortal
from sortal._engines.corpus import Corpus
from sortal._workflows.cluster import _start_local

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers have an empty Hugging Face cache, and may not fill it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        started = _start_local(2)
    with started:
        yield started


def test_it_listens_on_this_machine_alone(cluster):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_the_output_is_the_same_when_a_worker_is_killed(cli, cluster, tiny_model, tmp_path):
    (source := tmp_path / "in.txt").write_text(
        "\n".join(varied(["Late parcel", "Wrong bill"], 1100))
    )
    flags = ["-o", tmp_path / "out.csv", "--scores", "--cluster", cluster.scheduler_address]
    with start_sortal("predict", tiny_model, source, *flags) as run:
        wait_until(lambda: any(worker.processing for worker in cluster.scheduler.workers.values()))
        busy = next(worker for worker in cluster.scheduler.workers.values() if worker.processing)
        psutil.Process(busy.pid).kill()
        assert run.wait(200) == 0, run.stderr.read()
    cli("predict", tiny_model, source, "-o", "alone.csv", "--scores")
    assert Path("out.csv").read_bytes() == Path("alone.csv").read_bytes()


def test_questions_with_their_own_encoders_and_speeds(cli, cluster, tiny):
    Path("q.yaml").write_text(
        "real: {labels: [billing, delivery], explain: true}\n"
        f"tiny: {{kind: tag, labels: [parcel], encoder: '{tiny['encoder']}', speed: balanced}}"
    )
    alone = cli("run", "q.yaml", TICKETS, "--teacher=none", "--save=set")
    shared = cli("predict", "set", TICKETS, "--cluster", cluster.scheduler_address)
    assert (shared.status, shared.out) == (0, alone.out)


def test_index_on_a_local_cluster(cli, tiny, tiny_model, tmp_path):
    command = ["index", TICKETS, "--encoder", tiny["encoder"], "-o"]
    assert cli(*command, "shared", "--cluster=local", "--threads=1").status == 0
    cli(*command, "alone")
    encoder = sortal.load(tiny_model).model_.encoder
    shared, alone = (Corpus(tmp_path / name, encoder) for name in ("shared", "alone"))
    assert (shared.vectors(range(60)) == alone.vectors(range(60))).all()


def test_an_unreachable_scheduler(cli, tiny_model, monkeypatch):
    monkeypatch.setattr("sortal._workflows.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        run = cli("predict", tiny_model, TICKETS, "--cluster", address, "-o", "out.csv")
    assert (run.status, f"Cannot reach a Dask scheduler at '{address}'" in run.err) == (2, True)

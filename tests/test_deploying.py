"""The Dockerfile's steps, run in a temporary folder, as there may be no Docker engine."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from conftest import ROOT, TOPICS

import sortal

LINES = (ROOT / "Dockerfile").read_text().splitlines()
STEPS = [line.split(" ", 1) for line in LINES if line and not line.startswith("#")]


def test_the_image_runs_as_a_user_who_is_not_root():
    (user,) = [rest for kind, rest in STEPS if kind == "USER"]
    assert int(user) > 0
    assert any(rest.startswith(f"useradd --uid {user} ") for _, rest in STEPS)


def test_the_workbenchs_folder_is_made_by_that_user_so_that_a_volume_on_it_is_theirs():
    (workspace,) = re.findall(r'--workspace=([^"]+)', LINES[-1])
    as_user = STEPS[[kind for kind, _ in STEPS].index("USER") :]
    assert ["RUN", f"mkdir -p {workspace}"] in as_user


@pytest.mark.slow
def test_the_steps_end_in_a_server_that_answers(tiny, tmp_path):
    encoder = shutil.copytree(tiny["encoder"], tmp_path / "encoder")
    model = sortal.Classifier(TOPICS, encoder=encoder, teacher="none").fit([])
    model.save(tmp_path / "model", with_encoder=True)
    shutil.rmtree(encoder)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    image, installed = tmp_path / "image", tmp_path / "installed"
    path = [installed / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    environment = os.environ | {
        "PATH": os.pathsep.join(map(str, path)),
        "PYTHONPATH": str(installed),
        "SORTAL_TOKEN": "secret",
    }
    process, last = {"env": environment, "cwd": tmp_path}, {}
    for kind, rest in STEPS:
        for place in ("/tmp/", "/opt/", "/home/"):
            rest = rest.replace(place, f"{image}{place}")
        last[kind] = rest = rest.replace("0.0.0.0", "127.0.0.1").replace("8000", port)
        words = [word for word in shlex.split(rest) if not word.startswith("--chown")]
        if kind == "COPY":
            Path(words[-1]).mkdir(parents=True, exist_ok=True)
            for name in words[:-1]:
                source = tmp_path / "model" if name == "${MODEL}" else ROOT / name
                if source.is_dir():
                    shutil.copytree(source, words[-1], dirs_exist_ok=True)
                else:
                    shutil.copy(source, words[-1])
        elif kind == "ENV":
            environment.update(word.split("=") for word in words)
        elif kind == "WORKDIR":
            process["cwd"] = rest
        elif kind == "RUN" and words[0] != "useradd":
            apart = ["--no-deps", "--no-compile", f"--target={installed}"] * (words[0] == "pip")
            subprocess.run([*words, *apart], check=True, **process)

    assert environment["HF_HUB_OFFLINE"] == "1"
    command, written = json.loads(last["ENTRYPOINT"]), set(image.glob("home/**/*"))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **process) as server:
        try:
            assert "Serving at" in server.stderr.readline()
            check = json.loads(last["HEALTHCHECK"].partition("CMD")[2])
            subprocess.run(check, check=True, **process)
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
                client.headers["Authorization"] = "Bearer secret"
                answer = client.post("/predict", json={"texts": ["my delivery"]}).json()
                assert answer["results"][0]["predicted"] == "delivery"
                assert [client.get(x).status_code for x in ("/", "/docs", "/metrics")] == [200] * 3
        finally:
            server.kill()
    assert set(image.glob("home/**/*")) == written

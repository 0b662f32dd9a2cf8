"""The package as users install it, run away from the checkout."""

import shutil

import pytest
from conftest import EXAMPLES, ROOT, run_python

pytestmark = pytest.mark.slow


def wheel(folder):
    assert run_python("-m", "build", "--wheel", "--outdir", folder, ROOT).status == 0
    return next(folder.glob("*.whl"))


def git_url(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_the_main_job(tmp_path, source):
    site = tmp_path / "site"
    installed = run_python("-m", "pip", "install", "--no-deps", "--target", site, source(tmp_path))
    assert installed.status == 0, installed.err
    shutil.copytree(EXAMPLES, tmp_path / "work")
    away = {"cwd": tmp_path / "work", "PYTHONPATH": site}
    assert str(site) in run_python("-c", "import sortal; print(sortal.__file__)", **away).out
    run = run_python(site / "bin/sortal", "classify", "tickets.csv", "--labels=labels.yaml", **away)
    assert (run.status, len(run.out.splitlines())) == (0, 61)

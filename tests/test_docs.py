"""The manual's examples run, its links lead somewhere, and its tables are the stored ones."""

import re
import shlex
import shutil

import pytest
from conftest import EXAMPLES, ROOT, read_csv, run_python, write_csv
from notices import ASKED, DOUBT, allows

DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@allows(ASKED, DOUBT)
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(x, id=x.name, marks=() if x.name == "README.md" else pytest.mark.slow)
        for x in PAGES
        if EXAMPLE.search(x.read_text())
    ],
)
def test_the_examples_run(cli, page):
    shutil.copytree(EXAMPLES, "examples")
    names, ran = {}, 0
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(code, names)
            ran += 1
        for line in re.split(r"\n|&& ", code.replace("\\\n", "")) if language == "sh" else []:
            if sample := re.match(r"# Fill in the gold column of (\S+csv)", line):
                write_csv(sample[1], [row | {"gold": row["topic"]} for row in read_csv(sample[1])])
            elif sample := re.match(r"# Answer yes or no in (\S+csv)", line):
                answer = {True: "yes", False: "no"}
                rows = [x | {"gold": answer[x["topic"] == "billing"]} for x in read_csv(sample[1])]
                write_csv(sample[1], rows)
            elif command := re.match(r"(\.venv/bin/)?sortal (.*)", line):
                run = cli(*shlex.split(command[2], comments=True))
                assert run.status == 0, (line, run.err)
                ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]


def test_the_files_that_are_named_exist():
    source = ROOT / "src" / "sortal"
    for path in re.findall(r"`(_\w+/[\w/.]*)`", (ROOT / "docs" / "architecture.md").read_text()):
        assert (source / path).exists()
    for module in source.rglob("*.py"):
        for page in re.findall(r"docs/[\w/-]+\.md", module.read_text()):
            assert (ROOT / page).exists(), module


def test_every_flag_is_in_the_manual(cli):
    commands = re.findall(r"^  ([a-z]+) ", cli("--help").out, re.MULTILINE)
    flags = {x for name in commands for x in re.findall(r"--[a-z-]+[a-z]", cli(name, "--help").out)}
    known = set(re.findall(r"--[a-z-]+", "".join(page.read_text() for page in DOCS)))
    assert len(commands) > 10
    assert flags <= known


def test_the_results_pages_are_built_from_the_stored_results(tmp_path):
    for folder in ("benchmarks", "docs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    assert run_python("-m", "benchmarks.results", cwd=tmp_path).status == 0
    for page in DOCS:
        assert (tmp_path / page.relative_to(ROOT)).read_text() == page.read_text()
        assert "Not measured." not in page.read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_short(page):
    assert len(page.read_text().splitlines()) <= 350

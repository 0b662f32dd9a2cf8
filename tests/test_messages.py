"""A message is data, which each app words for its own user."""

import ast
import pickle
import re
from pathlib import Path

import pytest

import sortal
from sortal._apps.command.terminal import Flags
from sortal._io.messages import (
    Advice,
    Command,
    InputError,
    Message,
    Option,
    Wording,
    about,
    collecting_notices,
    message_of,
    notify,
)


class Page(Wording):
    def option(self, option):
        return "the “Header row” box"

    def offers(self, named):
        return named.name == "header_row"


def refuse():
    with about("a {b} --c.csv"):
        raise InputError(
            "It has no header.",
            Advice("Use ", Option("header_row", 0), "."),
            Advice("Or try ", Command("sample", Option("to_teach", True)), "."),
            code="no_header",
            rows=3,
        )


def test_each_app_words_an_error_in_its_own_way_even_from_another_process():
    with pytest.raises(sortal.InputError) as caught:
        refuse()
    error = pickle.loads(pickle.dumps(caught.value))
    start = "a {b} --c.csv: It has no header. Use "
    assert str(error) == start + "header_row=0. Or try `Results.sample(to_teach=True)`."
    assert Flags().say(error) == start + "--header-row 0. Or try `sortal sample --to-teach`."
    assert Page().say(error) == start + "the “Header row” box."
    assert (message_of(error).code, message_of(error).facts) == ("no_header", {"rows": 3})


def test_a_notice_keeps_the_data_of_an_error_that_it_passes_on():
    error = InputError("Give ", Option("cache", False), " or ", Option("output"), ".", code="full")
    with collecting_notices() as notices:
        notify("It goes on. ", error)
    with pytest.warns(sortal.Notice, match="Give cache=False or output=") as warned:
        notify(*notices)
    assert notices[0].code == "full"
    assert Flags().say(warned[0].message) == "It goes on. Give --no-cache or -o."


def test_plain_words_are_the_same_in_every_app():
    for said in ("Use --this.", InputError("Use --this."), Message("Use ", "--this.")):
        assert Flags().say(said) == Page().say(said) == str(said) == "Use --this."


def find_flags(source):
    """The strings in it, docstrings too, that name a flag or a command as a terminal has it."""
    named = re.compile(r"(?<![\w-])--[a-z]+\b|(?<![\w-])-o\b|`sortal [a-z]")
    if not re.search("--|-o\\b|`sortal", source):  # most files, which then need no parsing
        return []
    strings = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)]
    return [x.lineno for x in strings if isinstance(x.value, str) and named.search(x.value)]


def test_no_string_below_the_apps_names_a_flag():
    assert find_flags('f"Give {a} --b"\n"a--b -- c"\n"Use -o."\n"`sortal tag`"') != []
    package = Path(sortal.__file__).parent
    paths = [path for path in package.rglob("*.py") if "_apps" not in path.parts]
    assert len(paths) > 100
    found = [f"{path}:{line}" for path in paths for line in find_flags(path.read_text("utf-8"))]
    assert found == []

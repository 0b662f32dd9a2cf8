"""What holds of the source as a whole."""

import ast
import doctest
from pathlib import Path

import pytest
from notices import DOUBT, UNLABELLED, allows

import sortal

APPS = Path(sortal.__file__).parent / "_apps"
NAMED_TUPLES_OWN = {"_asdict", "_fields", "_make", "_replace"}


def private_uses(source):
    """Each line that reaches a private member of anything but its own object or class."""

    def is_private(name):
        return name.startswith("_") and not name.endswith("__") and name not in NAMED_TUPLES_OWN

    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(ast.Name("self" | "cls") | ast.Call(ast.Name("super"))):
                pass
            case ast.Attribute(attr=name) if is_private(name):
                yield node.lineno
            case ast.Call(ast.Name("getattr" | "setattr" | "hasattr"), [_, ast.Constant(name), *_]):
                yield from [node.lineno] * is_private(name)
            case ast.ImportFrom(names=names) if any(is_private(each.name) for each in names):
                yield node.lineno


def test_no_app_touches_a_private_member():
    paths = [*APPS.rglob("*.py")]
    assert len(paths) > 10
    found = [f"{path}:{line}" for path in paths for line in private_uses(path.read_text("utf-8"))]
    assert found == []


def test_that_check_finds_what_it_should():
    source = "model._model\nself.a._b\ngetattr(a, '_b')\nfrom a import _b\nself._own\na.__name__"
    assert sorted(private_uses(source)) == [1, 2, 3, 4]


@pytest.mark.parametrize("name", ["Classifier", "Tagger", "Questions", "Label", "Predictions"])
@allows(DOUBT, UNLABELLED)
def test_the_example_of_a_public_class_runs(name):
    example = doctest.DocTestParser().get_doctest(getattr(sortal, name).__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 1) == (0, True)

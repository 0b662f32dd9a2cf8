"""Finding the rows that match one criterion. Every text here is model-written."""

import pickle

import numpy as np
import pytest
from conftest import varied
from notices import ASKED, CATCH_ALL, DOUBT, UNLABELLED, allows

import sortal
from sortal._estimators import finder, search
from sortal._methods.recall import most_missed, unseen_between

pytestmark = allows(ASKED)

CRITERION = "a rude member of staff"
RUDE = [
    "The clerk rolled her eyes and ignored me.",
    "Your driver shouted at my mother.",
    "The agent laughed at me and hung up.",
    "A waiter swore at us.",
]


class Oracle:
    def __init__(self, matching):
        self.matching, self.asked = set(matching), []

    def __call__(self, texts):
        self.asked += texts
        return [text in self.matching for text in texts]


@pytest.fixture(scope="module")
def rows(tickets):
    """600 texts, of which the last 20 match."""
    return [*varied(tickets[0], 580), *varied(RUDE, 20)]


@pytest.fixture
def options(tiny):
    """The tiny encoder knows nothing of the criterion, so all is learned from the answers."""
    return {"encoder": tiny["encoder"], "clean": False, "speed": "fastest"}


@allows(UNLABELLED)
def test_the_real_encoder_finds_a_rare_kind_that_shares_no_word_with_it(tickets):
    texts = [*tickets[0], *RUDE, ""]
    teacher = Oracle(RUDE)
    found = sortal.find(texts, CRITERION, teacher=teacher, budget=20)
    assert [text for text, is_match in zip(texts, found.matches, strict=True) if is_match] == RUDE
    assert len(teacher.asked) == 20
    assert (sorted(found.rank[-5:-1]), found.rank[-1]) == ([1, 2, 3, 4], len(texts))
    assert sorted(found.rank) == [*range(1, len(texts) + 1)]
    assert found.missed[0] == 0 < found.missed[1] <= len(texts) - 21
    assert "Found 4, of which the teacher confirmed 4" in found.message
    assert [*found.to_dict()] == ["match", "rank", "decided_by"]


@pytest.mark.parametrize("pool", [search.POOL, 100], ids=["one pool", "a large file"])
def test_a_recall_is_kept_without_asking_about_every_row(rows, options, monkeypatch, pool):
    monkeypatch.setattr(search, "POOL", pool)
    monkeypatch.setattr(finder, "POOL", pool)
    teacher = Oracle(rows[580:])
    found = sortal.find(
        rows, "clerk, driver, agent or waiter", teacher=teacher, recall=0.7, **options
    )
    assert sum(found.matches[580:]) >= 14
    assert not any(found.matches[:580])
    assert len(teacher.asked) == len(set(teacher.asked)) < 400
    assert "a recall of at least 70%" in found.message


@allows(DOUBT)
def test_a_budget_that_ends_first_gives_what_can_be_promised(rows, options):
    truth = np.random.default_rng(0).random(len(rows)) < 0.2
    teacher = Oracle(np.array(rows)[truth])
    found = sortal.find(rows, CRITERION, teacher=teacher, recall=0.99, budget=100, **options)
    assert len(teacher.asked) == 100
    assert "before a recall of 99% could be promised: it is at least" in found.message
    assert found.missed[0] <= (truth & ~np.array(found.matches)).sum() <= found.missed[1]


def test_nothing_matching_is_said_soon(rows, options):
    teacher = Oracle([])
    found = sortal.find(rows, CRITERION, teacher=teacher, recall=0.9, **options)
    assert not any(found.matches)
    assert len(teacher.asked) < 150
    assert "no match among" in found.message
    assert "no recall can be promised" in found.message


def test_most_rows_matching_is_seen_soon(rows, options):
    teacher = Oracle(rows[:580])
    found = sortal.find(rows, "an order", teacher=teacher, recall=0.9, **options)
    assert sum(found.matches[:580]) >= 0.9 * 580
    assert len(teacher.asked) < 150


@allows(CATCH_ALL)
@pytest.mark.parametrize("seed", range(3))
def test_classify_looks_for_a_rare_label_too(rows, options, seed):
    matching = set(rows[580:])

    def teacher(texts):
        return ["the clerk" if text in matching else "other" for text in texts]

    options |= {"teacher": teacher, "budget": 200, "seed": seed}
    model = sortal.Classifier(["the clerk", "other"], **options)
    assert model.fit_predict(rows)[580:].count("the clerk") >= 15


def test_a_person_teaches_it_yes_and_no_and_it_is_saved(tickets, tmp_path):
    texts = [*tickets[0][:48], *RUDE]
    model = sortal.Finder(CRITERION, teacher="none").fit(texts)
    assert model.verdict_.cause == "criterion"
    model.teach(texts[20:51], [*["No", False] * 14, "YES", True, 1]).save(tmp_path / "m")
    for copy in (sortal.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert isinstance(copy, sortal.Finder)
        found = copy.find(texts)
        assert sorted(found.rank[48:]) == [1, 2, 3, 4]
        assert found.decided_by[48:] == ["person"] * 3 + ["model"]
        assert copy.predict(texts[:20]) == [False] * 20


@pytest.mark.parametrize(
    ("criterion", "given", "cause"),
    [
        (" ", {}, "criterion is empty"),
        (["rude", "late"], {}, "one criterion"),
        (CRITERION, {"recall": 95}, "at most 1"),
        (CRITERION, {"recall": 0.9, "teacher": "none"}, "needs one"),
        (CRITERION, {"agreement": 0.9}, "Give recall="),
    ],
)
def test_what_cannot_work_is_refused(criterion, given, cause):
    with pytest.raises(sortal.InputError, match=cause):
        sortal.find(RUDE, criterion, **given)


@pytest.mark.slow
@allows(DOUBT)
def test_the_judge_is_the_default_teacher(tickets):
    found = sortal.find([*tickets[0][:20], *RUDE], "a complaint about rude staff")
    assert set(found.decided_by) == {"teacher"}
    assert sum(found.matches[20:]) >= 3
    assert sum(found.matches[:20]) <= 2


@pytest.mark.parametrize("ranking", [0, 2], ids=["a useless ranking", "a good one"])
def test_the_bound_on_what_was_missed_fails_in_under_a_twentieth_of_draws(ranking):
    random, failures = np.random.default_rng(0), 0
    for _ in range(60):
        truth = random.random(1000) < 0.05
        in_order = truth[np.argsort(-(ranking * truth + random.standard_normal(1000)))]
        failures += in_order[400:].sum() > most_missed(in_order[:400].tolist(), 600)
    assert failures <= 3


def test_a_random_sample_bounds_what_is_left():
    assert unseen_between(3, 10, 10) == (0, 0)
    low, high = unseen_between(10, 100, 1000)
    assert 40 < low < 90 < high < 160

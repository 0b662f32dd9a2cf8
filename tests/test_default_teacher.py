"""--teacher auto, end to end: the real encoders, and the real judge where the labels need it."""

import pytest
from conftest import LABELS, TICKETS, read_csv, run_python
from notices import ASKED, CATCH_ALL, DOUBT, allows

import sortal
from sortal._engines.encoders.hub import folder_of
from sortal._engines.teachers import TeacherUnavailable
from sortal._engines.teachers.judge import Judge

OUTAGE, LATER = (
    "The whole site is down for every customer!",
    "This is not urgent, next month is fine.",
)


@pytest.fixture
def no_judge(monkeypatch):
    """The texts that were put to a judge which cannot be fetched."""
    asked = []

    def answer(self, queries):
        asked.extend(query.text for query in queries)
        raise TeacherUnavailable("The judge is not on this machine.")

    monkeypatch.setattr(Judge, "answer", answer)
    return asked


@pytest.mark.slow
def test_subjects_never_reach_the_judge(no_judge):
    assert sortal.Classifier(LABELS).fit([row["message"] for row in read_csv(TICKETS)]).reliable_
    texts = ["I was charged twice.", "My parcel never came."]
    assert sortal.classify(texts, ["billing", "delivery"]) == ["billing", "delivery"]
    assert not no_judge


@pytest.mark.parametrize("options", [{"teacher": "none"}, {"method": "similarity"}, {"budget": 0}])
@pytest.mark.slow
@allows(DOUBT)
def test_nor_does_anything_where_it_is_not_wanted(no_judge, options):
    sortal.classify([OUTAGE, LATER], ["urgent", "not urgent"], **options)
    assert not no_judge


@pytest.mark.slow
def test_without_the_judge_a_run_goes_on_unless_it_was_asked_for(no_judge):
    with pytest.warns(sortal.Notice, match="goes on without a teacher"):
        assert not sortal.Classifier(["urgent", "not urgent"]).fit([OUTAGE, LATER]).reliable_
    assert sorted(no_judge) == [OUTAGE, LATER]
    with pytest.raises(sortal.InputError, match="not on this machine"):
        sortal.classify([OUTAGE, LATER], ["urgent", "not urgent"], teacher="local")


@pytest.mark.slow
def test_offline_a_judge_that_is_not_cached_is_left_out(tmp_path, model):
    (tmp_path / "in.txt").write_text(f"{OUTAGE}\n{LATER}\n")
    (hub := tmp_path / "hub").mkdir()
    encoder = folder_of(model.model_.encoder).parent.parent
    (hub / encoder.name).symlink_to(encoder)
    command = ["-m", "sortal", "classify", tmp_path / "in.txt", "--label=urgent", "--label=later"]
    offline = {"HF_HUB_OFFLINE": 1, "HF_HUB_CACHE": hub, "SORTAL_CACHE": tmp_path / "cache"}
    run = run_python(*command, **offline)
    assert (run.status, "goes on without a teacher" in run.err) == (0, True)
    named = run_python(*command, "--teacher-model=nobody/no-such-judge", **offline)
    assert (named.status, "is not on this machine" in named.err) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "truth",
    [
        {OUTAGE: "urgent", LATER: "not urgent"},
        {"My card was stolen!": "high priority", "Do you offer gift cards?": "low priority"},
        {"I was charged twice.": "billing", "What a lovely photo.": "not billing"},
        {
            "I love it.": "positive",
            "The box is blue.": "neutral",
            "It is okay, I suppose.": "neutral",
            "It broke in a day. Awful.": "negative",
        },
        {"\N{THUMBS UP SIGN}": "positive", "\N{THUMBS DOWN SIGN}": "negative", "😡": "negative"},
        {"I love it.": "\N{THUMBS UP SIGN}", "It broke in a day. Awful.": "\N{THUMBS DOWN SIGN}"},
    ],
)
@allows(DOUBT, ASKED, CATCH_ALL)
def test_a_handful_of_texts_that_take_judgement_come_out_right(truth):
    assert sortal.classify([*truth], sorted({*truth.values()})) == [*truth.values()]


@pytest.mark.slow
@allows(DOUBT, ASKED)
def test_the_one_tag_urgent():
    assert sortal.tag([OUTAGE, LATER], ["urgent"]) == [["urgent"], []]

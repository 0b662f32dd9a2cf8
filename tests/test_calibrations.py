"""The default encoders' fixed int8 scales, which let texts of one length share a call."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest
from conftest import FIXTURES
from hypothesis import given
from hypothesis import strategies as st

import sortal
from sortal._engines.encoders import open_encoder, resolve
from sortal._engines.encoders.batches import JOINED_BATCHES, batch_by_length, join_batches
from sortal._engines.encoders.calibrations import DIGESTS, file_for
from sortal._engines.encoders.hub import JUDGE, MINILM
from sortal._io.defaults import ENCODER

ENCODERS = [name for name in DIGESTS if name != JUDGE]
ODD = ["a", "😡😡😡", "1234567890 " * 9, "!" * 60, "配送が遅れています", "[SEP] [CLS]", "the " * 40]


def encode(texts, encoder=ENCODER, threads=2, **settings):
    spec = resolve(encoder, precision="int8", prompt=None, max_tokens=None)
    return (
        open_encoder(replace(spec, **settings), threads=threads, cache=False).encode(texts).vectors
    )


@pytest.mark.parametrize("calibrated", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_vector_does_not_depend_on_its_batch_or_the_threads(tickets, calibrated):
    texts = [*tickets[0][:20], *ODD, *(f"It is {x}." for x in ("late", "broken", "awful", "1"))]
    alone = [encode([text], threads=1, calibrated=calibrated)[0] for text in texts]
    assert np.array_equal(encode(texts, calibrated=calibrated), alone)


@pytest.mark.slow
@pytest.mark.parametrize("encoder", [ENCODER, MINILM])
def test_fixed_scales_are_nearer_to_fp32_than_each_texts_own(tickets, encoder):
    texts = [*tickets[0], *ODD]
    exact = encode(texts, encoder, precision="fp32")
    fixed, own = ((encode(texts, encoder, calibrated=x) * exact).sum(axis=1) for x in (True, False))
    assert fixed.mean() > own.mean()
    assert fixed[: -len(ODD)].min() > 0.985
    assert fixed.min() > 0.95


def test_a_saved_model_keeps_the_scales_that_it_was_fitted_with(saved_model):
    assert sortal.load(saved_model).model_.encoder.calibrated
    released = sortal.load(FIXTURES / "release-1" / "classifier.sortal")
    assert not released.model_.encoder.calibrated


def test_the_scales_never_change():
    """Saved models were fitted with them."""
    content = b"".join(path.read_bytes() for path in sorted(map(file_for, ENCODERS)))
    assert hashlib.sha256(content).hexdigest().startswith("4a6821ecbd0ab173")
    assert hashlib.sha256(file_for(JUDGE).read_bytes()).hexdigest().startswith("237598b22ac15a12")


@given(st.lists(st.integers(1, 12)), st.integers(0, 30))
def test_each_text_is_in_one_batch_of_its_length_and_no_call_is_too_large(lengths, limit):
    calls = list(join_batches(batch_by_length(([0] * length for length in lengths), limit), limit))
    batches = [batch for call in calls for batch in call]
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert all(len({lengths[row] for row in batch}) == 1 for batch in batches)
    for call in calls:
        sizes = [lengths[row] for batch in call for row in batch]
        assert len(call) <= JOINED_BATCHES
        assert len(sizes) == 1 or sum(sizes) <= limit

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.tokens import TokenText
from modeling.lm.ngram.estimation import counting, counts
from modeling.lm.ngram.estimation.counting import count_ngrams
from tests.modeling.lm.samples import CHAT, babble, texts
from turnloom_core.foundation.errors import UserError


def spelt(counted):
    """The counts as a dict, checking each suffix link on the way."""
    below = [(word,) for word in counted.vocabulary.words]
    found = {ngram: count for ngram, count in zip(below, counted.levels[0].counts, strict=True) if count}
    for level in counted.levels[1:]:
        pairs = list(zip(level.parents.tolist(), level.words.tolist(), strict=True))
        assert pairs == sorted(set(pairs))
        ngrams = [(*below[parent], counted.vocabulary.words[word]) for parent, word in pairs]
        assert [ngram[1:] for ngram in ngrams] == [below[suffix] for suffix in level.suffixes]
        found.update(zip(ngrams, level.counts, strict=True))
        below = ngrams
    return found


def counted_slowly(text, order):
    lines = [("<s>", *line.split(), "</s>") for line in text.splitlines() if line]
    found = Counter(
        line[at : at + n] for line in lines for n in range(1, order + 1) for at in range(len(line) - n + 1)
    )
    del found["<s>",]
    return found


@given(texts, st.integers(1, 6))
def test_counts_equal_those_of_a_plain_counter(text, order):
    assert spelt(count_ngrams(TokenText.parse(text), order)) == counted_slowly(text, order)


@pytest.mark.parametrize("key_bits", [63, 20])
def test_many_shards_and_keys_too_wide_to_pack_give_the_same_counts(monkeypatch, key_bits):
    monkeypatch.setattr(counts, "CHUNK", 50)
    monkeypatch.setattr(counting, "KEY_BITS", key_bits)
    text = babble(400)
    assert spelt(count_ngrams(TokenText.parse(text), 4)) == counted_slowly(text, 4)


def test_a_text_too_large_for_32_bits_is_refused(monkeypatch):
    monkeypatch.setattr(counts, "MAX_SIZE", 20)
    with pytest.raises(UserError, match="at most 20 words"):
        count_ngrams(TokenText.parse(CHAT), 3)

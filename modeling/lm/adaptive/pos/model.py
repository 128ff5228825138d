"""P(word) = the sum over tags of P(tag | the words so far) × P(word | tag), trained or cached."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from corpora.arrays.ragged import ranges
from modeling.lm.adaptive.mixing.widening import columns_of
from modeling.lm.adaptive.pos.cache import CacheSettings, TagCache, add_emissions
from modeling.lm.adaptive.pos.derivation import Rules, derived_forms
from modeling.lm.adaptive.pos.suffixes import guess_tags
from modeling.lm.adaptive.pos.tracking import track
from modeling.lm.adaptive.sparse import Sparse, entries
from modeling.lm.contexts import Context
from modeling.lm.model import Model, RowFiller
from modeling.lm.vocabulary import END, FIRST_WORD, START, Vocabulary

# A derived form enters the cache under each tag that is at least this likely.
MIN_TAG_PROBABILITY = 0.1
TAGS_PER_WORD = 6  # The likeliest are kept.


@dataclass(eq=False)
class PosModel(Model):
    vocabulary: Vocabulary
    tags: Vocabulary  # END is the tag of END.
    tag_shares: np.ndarray
    transitions: np.ndarray  # P(tag | two tags).
    emissions: Sparse  # For each word, its tags and P(word | tag).
    endings: list[str]
    ending_counts: np.ndarray
    cache: CacheSettings | None
    rules: Rules

    def start(self, context: Context, wanted: np.ndarray) -> RowFiller:
        words, slots = np.unique(context.ids, return_inverse=True)
        shares = self.tag_probabilities(context, words)
        tags = np.argsort(-shares, axis=1, kind="stable")[:, :TAGS_PER_WORD].astype(np.int32)
        # P(word | tag) by Bayes's rule, leaving out P(word), which is the same for every tag.
        emissions = np.take_along_axis(shares / self.tag_shares, tags, axis=1).astype(np.float32)
        expected, best_tags = track(self.transitions, tags[slots], emissions[slots], wanted, END)
        cache = None
        if self.cache:
            trained = self._emissions_of(words)[slots, best_tags]
            tagged = zip(context.ids.tolist(), best_tags.tolist(), trained.tolist(), strict=True)
            cache = TagCache(self.cache, len(self.tags), tagged, self._forms(context))

        def fill(positions: np.ndarray, out: np.ndarray) -> None:
            out.fill(0)
            next_tags = expected[wanted.searchsorted(positions)]
            for position, chances, row in zip(positions.tolist(), next_tags, out, strict=True):
                add_emissions(*self._entries, cache.add(position, chances, row) if cache else chances, row)

        return fill

    def proposals(self, context: Context) -> list[str]:
        return [form for _, form, _ in self._derivations(context)]

    def describe(self) -> dict[str, Any]:
        return {"tags": len(self.tags) - FIRST_WORD, "derivations": self.rules}

    @cached_property
    def _ending_rows(self) -> dict[str, int]:
        return {ending: row for row, ending in enumerate(self.endings)}

    @cached_property
    def _entries(self) -> tuple[np.ndarray, ...]:
        return entries(self.emissions)

    def _emissions_of(self, words: np.ndarray) -> np.ndarray:
        """P(word | tag) in training, by word and tag."""
        starts, tags, emissions = self.emissions
        known = np.where((words >= END) & (words < len(self.vocabulary)), words, START)  # START has no tags.
        lengths = starts[known + 1] - starts[known]
        chosen, table = ranges(starts[known], lengths), np.zeros((len(words), len(self.tags)))
        table[np.repeat(np.arange(len(words)), lengths), tags[chosen]] = emissions[chosen]
        return table

    def tag_probabilities(self, context: Context, words: np.ndarray) -> np.ndarray:
        """P(tag | word), by word and tag. For a word that training never met, it is guessed."""
        shares = self._emissions_of(words) * self.tag_shares
        unknown = ~shares.any(axis=1)
        prior = self.tag_shares * (np.arange(len(self.tags)) >= FIRST_WORD)
        spellings = [context.spell(word) for word in words[unknown].tolist()]
        shares[unknown] = guess_tags(spellings, self._ending_rows, self.ending_counts, prior / prior.sum())
        return shares / shares.sum(axis=1, keepdims=True)

    def _derivations(self, context: Context) -> list[tuple[int, str, float]]:
        words = np.unique(context.ids[context.ids >= FIRST_WORD]).tolist() if self.rules else []
        return [(word, *form) for word in words for form in derived_forms(context.spell(word), self.rules)]

    def _forms(self, context: Context) -> dict[int, list[tuple[int, int, float]]]:
        """For each word of the document, what else it adds to the cache: (form, tag, count)."""
        derivations = self._derivations(context)
        ids = columns_of(context, [form for _, form, _ in derivations])
        shares = self.tag_probabilities(context, ids)
        likely = (shares >= MIN_TAG_PROBABILITY) & (ids >= FIRST_WORD)[:, None]
        forms: dict[int, list[tuple[int, int, float]]] = {}
        for (row, tag), share in zip(np.argwhere(likely).tolist(), shares[likely].tolist(), strict=True):
            word, _, probability = derivations[row]
            forms.setdefault(word, []).append((int(ids[row]), tag, probability * share))
        return forms

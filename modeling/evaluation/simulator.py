"""The one keystroke simulator and perplexity routine, for every model."""

from functools import cached_property, partial
from pathlib import Path

import numpy as np

from corpora.arrays.threads import in_parallel, results_of, slices
from corpora.tokens import TokenText, as_text, fold, owners
from modeling.evaluation.results import Evaluation
from modeling.evaluation.settings import Settings
from modeling.evaluation.signature import signature_of
from modeling.evaluation.typists.keystrokes import WRONG_CASE, Sheet
from modeling.evaluation.typists.lexicon import build_lexicon
from modeling.evaluation.typists.mixtures import MixtureTypist
from modeling.evaluation.typists.ngrams import find_peaks, type_with_ngrams
from modeling.evaluation.typists.rows import type_with_rows
from modeling.lm.adaptive.mixing.model import Mixture
from modeling.lm.contexts import Context, Stream
from modeling.lm.model import Model
from modeling.lm.ngram.model import NgramModel
from modeling.lm.prediction import suggest
from modeling.lm.training import Progress, no_progress
from modeling.lm.vocabulary import END, UNKNOWN
from turnloom_core.foundation.errors import UserError

ENDLESS = np.iinfo(np.int64).max


def evaluate(
    model: Model,
    test: TokenText | str | Path,
    settings: Settings | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Type a text, or a file, with the model's help, as a perfect typist, and score it."""
    text, settings = as_text(test), settings or Settings()
    stream = Stream(text, model.vocabulary)
    typed = np.isin(stream.turns, settings.turns) if settings.turns else np.ones(len(stream.ids), bool)
    typed[np.flatnonzero(stream.is_word)[text.placeholders()]] = False
    if not typed[stream.is_word].any():
        where = f" in turns {settings.summary()['turns']}" if text.word_count else ""
        raise UserError(f"The test text has no words{where}.")
    simulation = partial(_Simulation, model, stream, typed, settings)
    if isinstance(model, NgramModel) and settings.repeat:
        return simulation([]).type_with_ngrams(model)
    if isinstance(model, Mixture) and model.only_ngrams and settings.repeat:
        return simulation([]).type_with_mixture(model, progress)
    return simulation([model.prepared(context) for context in stream.contexts()]).type_documents(progress)


class _Simulation:
    """Arrays here are by position in the stream."""

    def __init__(
        self, model: Model, stream: Stream, typed: np.ndarray, settings: Settings, contexts: list[Context]
    ) -> None:
        self.model, self.settings = model, settings
        self.stream, self.typed, self.contexts = stream, typed, contexts
        words = stream.text.vocabulary
        proposed = [word for context in contexts for word in context.new_words]
        self.spellings, self.lexicon = build_lexicon(model, words + proposed, settings.core_words)
        entries = np.append(self.spellings.ids(words), np.int32(END))[stream.spellings]
        lengths = np.diff(self.lexicon.prefix_starts).astype(np.int32)
        self.characters = lengths[entries] + 1
        # A literal <unk> stands for a word of unknown length, so it is left out like a core word.
        entries[~typed | self.lexicon.is_core[entries]] = -1
        windows = np.array([*settings.windows, ENDLESS])
        costs = np.repeat(self.characters[:, None], len(windows), axis=1)
        self.sheet = Sheet(stream.ids, entries, windows, costs, int(lengths.max()))
        self.hidden = np.flatnonzero(self.lexicon.hidden)

    def type_with_ngrams(self, model: NgramModel) -> Evaluation:
        """The same counts as `type_documents` gives, from the trie alone."""
        typist = partial(type_with_ngrams, self.sheet, self.lexicon, model.trie, find_peaks(model.probs))
        in_parallel(typist, self._counted_positions(1 << 12))
        return self._result(model.probabilities_of_ids(self.stream.ids))

    def type_with_mixture(self, model: Mixture, progress: Progress) -> Evaluation:
        """The same again, from the tries of its parts."""
        typist = MixtureTypist(model.only_ngrams, self.sheet, self.lexicon)
        spans = self._counted_positions(1 << 10)
        typing = results_of(lambda span: typist.type(span, model.shares(self.stream.ids, span)), spans)
        for done, _ in enumerate(typing, start=1):
            progress(done, len(spans), "Typing the test text")
        return self._result(model.probabilities(self.stream.text))

    def _counted_positions(self, at_once: int) -> list[np.ndarray]:
        counted = np.flatnonzero(self.sheet.entries >= 0)
        return [counted[part] for part in slices(len(counted), at_once)]

    def type_documents(self, progress: Progress) -> Evaluation:
        probabilities, total = np.ones(len(self.typed)), len(self.contexts)
        spread = map if self.model.uses_all_cores else results_of
        typing = spread(lambda document: self._type_document(document, probabilities), range(total))
        for done, _ in enumerate(typing, start=1):
            progress(done, total, "Typing the test text")
        if not np.isfinite(probabilities).all():
            raise UserError("The model gave scores that are not numbers. Train it again.")
        return self._result(probabilities)

    def _type_document(self, document: int, probabilities: np.ndarray) -> None:
        context, (first, end) = self.contexts[document], self.stream.document_starts[document : document + 2]
        needed = self.typed[first:end] if self.model.normalised else self.sheet.entries[first:end] >= 0
        if not needed.any():
            return
        new_entries = self.spellings.ids(context.new_words)
        for positions, rows in self.model.blocks(context, np.flatnonzero(needed)):
            places = positions + first
            probabilities[places] = rows[np.arange(len(rows)), context.ids[positions]]
            type_with_rows(self.sheet, self.lexicon, self.hidden, new_entries, places, rows)
            if not self.settings.repeat:
                for place, row in zip(places.tolist(), rows, strict=True):
                    self._type_without_repeats(context, place, row)

    @cached_property
    def core_spellings(self) -> set[str]:
        lists = [self.spellings, self.model.vocabulary, self.model.dictionary or self.spellings]
        return {
            known.words[at]
            for known in lists
            for word in self.settings.core_words
            for at in known.spellings(word)
        }

    def _type_without_repeats(self, context: Context, place: int, row: np.ndarray) -> None:
        """Each list now depends on those before it, so they are really made, as in live prediction."""
        if self.sheet.entries[place] < 0:
            return
        word = self.spellings.words[self.sheet.entries[place]]
        choosing, costs = 1 + (self.sheet.ids[place + 1] == END), self.sheet.costs[place]
        passed = set(self.core_spellings)
        for typed in range(costs[0] - choosing):
            for offer, _ in suggest(self.model, context, row, word[:typed], self.settings.window, passed):
                passed.add(offer)
                if fold(offer) == fold(word):
                    costs[0] = min(costs[0], typed + choosing + WRONG_CASE * (offer != word))

    def _result(self, probabilities: np.ndarray) -> Evaluation:
        stream, words = self.stream, np.flatnonzero(self.stream.is_word)
        scored = self.typed & (stream.ids != UNKNOWN) & self.model.normalised
        # The floor is ARPA's stand-in for no probability, which would make the perplexity endless.
        logs = np.where(scored, np.log10(np.maximum(probabilities, 1e-99)), np.nan)
        is_last = ~stream.is_word[words + 1]
        costs = self.sheet.costs.astype(np.min_scalar_type(self.sheet.longest_word + 1))[words]
        return Evaluation(
            windows=self.settings.windows,
            window=self.settings.window,
            signature=signature_of(self.model, stream.text, self.settings),
            document_count=stream.text.document_count,
            costs=costs,
            characters=self.characters[words],
            is_last=is_last,
            typed=self.typed[words],
            counted=self.sheet.entries[words] >= 0,
            seen=stream.ids[words] != UNKNOWN,
            log_probabilities=logs[words],
            end_log_probabilities=np.where(is_last, logs[words + 1], np.nan),
            documents=owners(stream.text.document_word_starts),
            turns=stream.turns[words],
        )

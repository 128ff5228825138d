import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.tokens import TokenText
from modeling.evaluation.settings import Settings
from modeling.evaluation.simulator import evaluate
from modeling.lm.adaptive.mixing.model import Mixture
from modeling.lm.adaptive.mixing.recipes import fit_mixture
from modeling.lm.vocabulary import Vocabulary
from tests.modeling.evaluation.test_simulator import Learner, options, typed_slowly
from tests.modeling.lm.samples import babble, ngram_settings, texts, trained, words

parts = st.lists(st.tuples(texts, ngram_settings, st.sampled_from([1, 3, 50])), min_size=2, max_size=3)


@settings(max_examples=100)
@given(parts, texts, st.lists(words, max_size=8), options)
def test_a_mixture_is_typed_as_the_slow_obvious_simulator_types_it(parts, test, dictionary, options):
    models = [trained(text, **recipe) for text, recipe, _ in parts]
    mixture = Mixture.of(models, np.array([weight for *_, weight in parts], float))
    model, text = (
        mixture.with_metadata(Vocabulary.of(dictionary), None),
        TokenText.parse(f"{test}\n{parts[0][0]}"),
    )
    result = evaluate(model, text, options)
    assert result.keystrokes()[result.counted].tolist() == typed_slowly(model, text, options.window, options)


def test_a_large_mixture_with_weights_by_history_costs_what_its_whole_rows_would():
    models = [
        trained(babble(3000, seed=seed, size=4000), order=order) for seed, order in enumerate((4, 3, 2))
    ]
    mixture = fit_mixture(models, TokenText.parse(babble(200, seed=8, size=4000)), by_history=True)
    text = TokenText.parse(babble(300, seed=9, size=4000))

    class ByRows(Learner):
        def start(self, context, wanted):
            return self.base.start(context, wanted)

    quick, slow = (
        evaluate(model, text, Settings(core_words=text.vocabulary[::7]))
        for model in (mixture, ByRows(mixture, normalised=True))
    )

    assert np.array_equal(quick.costs, slow.costs)
    assert np.isclose(quick.perplexity, slow.perplexity)

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.tokens import TokenText
from modeling.evaluation.simulator import evaluate
from modeling.lm.adaptive.mixing.model import Mixture
from modeling.lm.vocabulary import Vocabulary
from tests.modeling.evaluation.test_simulator import options, typed_slowly
from tests.modeling.lm.samples import ngram_settings, texts, trained, words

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

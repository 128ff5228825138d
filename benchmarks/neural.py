"""Live prediction with a `pretrained` model, against plain forward passes of its network in transformers.

python -m benchmarks.neural MODEL --test DATA/plain/turk.test.txt [--dialogues 5]

The even turns are typed a letter at a time, so the keystrokes can also be set against the simulator's.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch

from corpora.tokens import TokenText
from modeling.evaluation.settings import Settings
from modeling.evaluation.simulator import evaluate
from modeling.lm.files import load_model
from modeling.lm.model import Model
from modeling.lm.neural.pretrained.loading import open_folder
from modeling.lm.neural.pretrained.model import TransformerModel
from modeling.lm.prediction import predict
from modeling.lm.typed_text import typed_context

NEW_WORD, LETTER = "A new word", "A further letter"
PLAIN, CACHED = "A plain pass over the dialogue", "A plain pass over one token, with cached keys and values"
History = list[tuple[bool, str]]


def transformers_in(model: Model) -> Iterator[TransformerModel]:
    if isinstance(model, TransformerModel):
        yield model
    for part in model.parts():
        yield from transformers_in(part)


class Typist:
    def __init__(self, model: Model) -> None:
        self.model, self.seconds = model, defaultdict[str, list[float]](list)
        inner = next(transformers_in(model))
        self.prompts, self.device = inner.transformer.prompts, inner.transformer.device
        self.plain = open_folder(inner.folder)[1].to(self.device)

    def type_dialogue(self, lines: list[list[str]]) -> int:
        keystrokes = 0
        for number in range(1, len(lines), 2):
            history = [(earlier % 2 == 0, " ".join(lines[earlier])) for earlier in range(number)]
            for place, word in enumerate(lines[number]):
                before = "".join(f"{earlier} " for earlier in lines[number][:place])
                chosen = self._letters_needed(before, word, history) + 1 + (place == len(lines[number]) - 1)
                keystrokes += min(chosen, len(word) + 1)
                self._plain_passes(before, history)
        return keystrokes

    def _letters_needed(self, before: str, word: str, history: History) -> int:
        for typed in range(len(word)):
            asking = partial(predict, self.model, before + word[:typed], history)
            if word in self._timed(LETTER if typed else NEW_WORD, asking):
                return typed
        return len(word)

    @torch.inference_mode()
    def _plain_passes(self, before: str, history: History) -> None:
        tokens, _ = self.prompts.render(typed_context(self.model, before, history)[0])
        ids = torch.tensor([[*self.prompts.heading, *tokens.tolist()]], device=self.device)
        cache = self._timed(PLAIN, lambda: self.plain(ids)).cache
        self._timed(CACHED, lambda: self.plain(ids[:, -1:], cache=cache))

    def _timed(self, name: str, work: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = work()
        if self.device.type == "cuda":
            torch.cuda.synchronize()
        self.seconds[name].append(time.perf_counter() - start)
        return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--test", required=True)
    parser.add_argument("--dialogues", type=int, default=5)
    options = parser.parse_args()
    model, text = load_model(options.model), TokenText.read(options.test)
    text = text.take_documents(range(min(options.dialogues, text.document_count)))
    predict(model, "hello ")
    typist = Typist(model)
    dialogues = (list(text.take_documents([number]).utterances()) for number in range(text.document_count))
    typed = sum(map(typist.type_dialogue, dialogues))
    medians = {name: statistics.median(typist.seconds[name]) for name in (NEW_WORD, LETTER, PLAIN, CACHED)}
    print("| work | times | median | a new word is |\n|---|---|---|---|")
    for name, median in medians.items():
        ratio = medians[NEW_WORD] / median
        print(f"| {name} | {len(typist.seconds[name])} | {1000 * median:.2f} ms | {ratio:.2f}× |")
    even_turns = tuple(range(2, int(text.turn_numbers().max()) + 1, 2))
    simulated = evaluate(model, text, Settings(turns=even_turns)).summary()["keystrokes"]
    print(f"\nKeystrokes: {typed} through predict, {simulated} in the simulator.")


if __name__ == "__main__":
    main()

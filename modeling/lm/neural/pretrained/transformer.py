"""Running the network: one pass over the new text, and one over the tokens that may come next."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import DynamicCache

from modeling.lm.contexts import Context
from modeling.lm.neural.hardware import best_device
from modeling.lm.neural.prefix_cache import PrefixCache
from modeling.lm.neural.pretrained.lexicon import SubwordLexicon
from modeling.lm.neural.pretrained.prompts import PromptEncoder
from modeling.lm.runs import runs
from turnloom_core.foundation.errors import UserError

# The network reads the last one to two strides of a document. Its window moves a stride at a time, so that
# keys and values can be kept, and by position alone, so that live prediction sees what evaluation sees.
STRIDE = 256
POSITIONS_AT_ONCE = 48
CONVERSATIONS = 8
# The second pass scores what follows a token only if at least this much probability depends on it.
MIN_AMBIGUITY = 0.001

KeyValues = list[tuple[Tensor, Tensor]]  # Keys and values, by layer.


def stride_of(network: Any, prompts: PromptEncoder) -> int:
    limit = getattr(network.config, "max_position_embeddings", None) or 4 * STRIDE
    return min(STRIDE, (limit - len(prompts.heading) - 1) // 2)


class Transformer:
    def __init__(self, network: Any, prompts: PromptEncoder) -> None:
        self.device, self.prompts, self.stride = best_device(), prompts, stride_of(network, prompts)
        self.network = network.to(self.device)
        if self.device.type == "cpu" and torch.backends.mkldnn.is_available():
            _pack_linear_layers(network)
        self.recent: PrefixCache[KeyValues] = PrefixCache(CONVERSATIONS)

    def rows(
        self, context: Context, wanted: np.ndarray, lexicon: SubwordLexicon, branches: int
    ) -> Iterator[np.ndarray]:
        tokens, lengths = self.prompts.render(context)
        heading, ends = self.prompts.heading, lengths[wanted]
        for start, window in runs(np.maximum(ends // self.stride - 1, 0) * self.stride):
            for first in range(window.start, window.stop, POSITIONS_AT_ONCE):
                some = ends[first : min(first + POSITIONS_AT_ONCE, window.stop)]
                text, places = np.append(heading, tokens[start : some[-1]]), some - start + len(heading) - 1
                for next_token, after in self._distributions(text, places, lexicon.ambiguity, branches):
                    yield lexicon.row(next_token, after, len(context.vocabulary))

    def check(self) -> None:
        """Refuse an architecture that cannot score several next tokens in one pass."""
        text = np.array(self.prompts.heading)
        try:
            plain, key_values = self._read(text, np.array([2]))
            agrees = torch.allclose(
                self._branch(key_values, np.array([0, 1]), text[1:3])[1], plain[0], atol=1e-3
            )
        except (TypeError, ValueError, RuntimeError, AttributeError, IndexError):
            agrees = False
        if not agrees:
            raise UserError(
                f"Turnloom cannot use a model of the type {self.network.config.model_type}: it needs a "
                "causal transformer that takes an attention mask, as Llama, Qwen and GPT-2 do."
            )

    def _distributions(
        self, text: np.ndarray, places: np.ndarray, ambiguity: np.ndarray, branches: int
    ) -> Iterator[tuple[np.ndarray, dict[int, np.ndarray]]]:
        """After each place: the next token's distribution, and the one after each of the most ambiguous."""
        firsts, key_values = self._read(text, places)
        at_stake, tokens = (firsts * torch.from_numpy(ambiguity)).topk(min(branches, len(ambiguity)))
        chosen = at_stake >= MIN_AMBIGUITY
        owners, tokens = chosen.nonzero()[:, 0].numpy(), tokens[chosen].numpy()
        seconds = self._branch(key_values, places[owners], tokens).numpy() if len(tokens) else []
        for owner, first in enumerate(firsts.numpy()):
            yield first, {tokens[branch]: seconds[branch] for branch in np.flatnonzero(owners == owner)}

    def _read(self, text: np.ndarray, places: np.ndarray) -> tuple[Tensor, KeyValues]:
        matches = self.recent.matches(text[: places[0]])
        known, _, key_values = max(matches, key=lambda match: match[0], default=(0, 0, []))
        cache = DynamicCache((keys[:, :, :known], values[:, :, :known]) for keys, values in key_values)
        firsts = self._pass(text[known:], cache, logits_to_keep=self._tensor(places - known))
        key_values = [(layer.keys, layer.values) for layer in cache.layers]
        self.recent.keep(text, key_values)
        return firsts, key_values

    def _branch(self, key_values: KeyValues, places: np.ndarray, tokens: np.ndarray) -> Tensor:
        """The distribution after each token, were it to follow its place. No token sees another."""
        sees = np.hstack(
            [np.arange(key_values[0][0].shape[2]) <= places[:, None], np.eye(len(tokens), dtype=bool)]
        )
        mask = np.where(sees, 0, np.finfo(np.float32).min).astype(np.float32)
        return self._pass(
            tokens,
            DynamicCache(key_values),
            attention_mask=self._tensor(mask)[None, None],
            position_ids=self._tensor(places + 1)[None],
        )

    @torch.inference_mode()
    def _pass(self, tokens: np.ndarray, cache: DynamicCache, **options: Tensor) -> Tensor:
        output = self.network(self._tensor(tokens)[None], cache=cache, use_cache=True, **options)
        return output.logits[0].softmax(1).cpu()

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.device)


class _PackedLinear(nn.Module):
    """A linear layer with its weights laid out for oneDNN, through private operators of PyTorch.

    SmolLM2-135M's linear layers take 30 ms in place of 65 ms for 8 tokens on one core, and a person waits
    for them at every word. PyTorch's public way, `torch.compile`, needs a C++ compiler where it runs.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.packed, self.bias = torch.ops.mkldnn._reorder_linear_weight(layer.weight, 16), layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")


def _pack_linear_layers(network: nn.Module) -> None:
    for name in [name for name, layer in network.named_modules() if type(layer) is nn.Linear]:
        network.set_submodule(name, _PackedLinear(network.get_submodule(name)))

"""What training minimises: the full softmax, or one of two estimates that score only a few words."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from modeling.lm.neural.recurrent.network import Network


class Softmax:
    def __init__(self, network: Network, unigram: Tensor) -> None:
        self.network = network

    def __call__(
        self, outputs: Tensor, histories: Tensor, targets: Tensor, random: torch.Generator
    ) -> Tensor:
        return cross_entropy(self.network.scores(outputs, histories), targets, reduction="sum")


class NoiseContrastive:
    """Tell each word from noise drawn from the unigram model (Mnih and Teh 2012), one draw for the batch."""

    def __init__(self, network: Network, unigram: Tensor) -> None:
        self.network, self.samples = network, network.settings.samples
        self.noise = unigram**0.75 / (unigram**0.75).sum()
        self.log_expected = (self.samples * self.noise).log()

    def __call__(
        self, outputs: Tensor, histories: Tensor, targets: Tensor, random: torch.Generator
    ) -> Tensor:
        noise = torch.multinomial(self.noise, self.samples, replacement=True, generator=random)
        real = self.network.target_scores(outputs, histories, targets) - self.log_expected[targets]
        fake = self.network.scores(outputs, histories, noise) - self.log_expected[noise]
        return softplus(-real).sum() + softplus(fake).sum()


class SampledSoftmax:
    """Estimate the softmax's denominator: the commonest words exactly, the rest by importance sampling."""

    def __init__(self, network: Network, unigram: Tensor) -> None:
        self.network, self.samples = network, network.settings.samples
        self.common = unigram.argsort(descending=True, stable=True)[: min(self.samples, len(unigram) - 1)]
        rare = (unigram**0.75).index_fill(0, self.common, 0)
        self.noise = rare / rare.sum()
        self.log_expected = (self.samples * self.noise).log().index_fill(0, self.common, 0)

    def __call__(
        self, outputs: Tensor, histories: Tensor, targets: Tensor, random: torch.Generator
    ) -> Tensor:
        drawn = torch.multinomial(self.noise, self.samples, replacement=True, generator=random)
        negatives = torch.cat([self.common, drawn])
        scores = self.network.scores(outputs, histories, negatives) - self.log_expected[negatives]
        others = scores.masked_fill(negatives == targets[:, None], -1e4).logsumexp(1)
        return softplus(others - self.network.target_scores(outputs, histories, targets)).sum()


Loss = Softmax | SampledSoftmax | NoiseContrastive
LOSSES: dict[str, type[Loss]] = {"softmax": Softmax, "sampled": SampledSoftmax, "nce": NoiseContrastive}

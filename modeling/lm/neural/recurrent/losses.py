"""What training minimises: the full softmax, or one of two estimates that score only a few words."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, softplus

from modeling.lm.neural.recurrent.network import Network


class Loss:
    """Both estimates draw noise words from the unigram model, once for the batch.

    `nce` tells each word from the noise (Mnih and Teh 2012). `sampled` estimates the softmax's denominator:
    the commonest words exactly, and the rest by importance sampling.
    """

    def __init__(self, network: Network, unigram: Tensor) -> None:
        self.network, self.kind, self.samples = network, network.settings.loss, network.settings.samples
        exact = min(self.samples, len(unigram) - 1) if self.kind == "sampled" else 0
        self.common = unigram.argsort(descending=True, stable=True)[:exact]
        rare = (unigram**0.75).index_fill(0, self.common, 0)
        self.noise = rare / rare.sum()
        self.log_expected = (self.samples * self.noise).log().index_fill(0, self.common, 0)

    def __call__(
        self, outputs: Tensor, histories: Tensor, targets: Tensor, random: torch.Generator
    ) -> Tensor:
        if self.kind == "softmax":
            return cross_entropy(self.network.scores(outputs, histories), targets, reduction="sum")
        drawn = torch.multinomial(self.noise, self.samples, replacement=True, generator=random)
        negatives = torch.cat([self.common, drawn])
        fake = self.network.scores(outputs, histories, negatives) - self.log_expected[negatives]
        real = self.network.target_scores(outputs, histories, targets)
        if self.kind == "nce":
            return softplus(self.log_expected[targets] - real).sum() + softplus(fake).sum()
        return softplus(fake.masked_fill(negatives == targets[:, None], -1e4).logsumexp(1) - real).sum()

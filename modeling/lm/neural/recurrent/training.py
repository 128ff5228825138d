"""Training a network: seeded, stopped early, and resumed from its checkpoint after a kill."""

from dataclasses import asdict, dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from modeling.lm.neural.hardware import best_device, training_precision
from modeling.lm.neural.recurrent.batches import Sequences
from modeling.lm.neural.recurrent.losses import Loss
from modeling.lm.neural.recurrent.network import Network, detached
from modeling.lm.neural.weights import Checkpoint
from modeling.lm.training import Progress
from modeling.lm.vocabulary import UNKNOWN
from turnloom_core.foundation.errors import UserError

GRADIENT_LIMIT = 0.5  # The gradient's norm is clipped to this, times the words in a step.
MIN_STEPS, MIN_STEP_WORDS = 200, 256  # Steps in an epoch, and words in a step.
MAXENT_RATE = 0.1


@dataclass
class TrainerState:
    epoch: int = 0
    batch: int = 0
    words: int = 0
    dev_perplexities: list[float] = field(default_factory=list)

    @property
    def epochs_since_best(self) -> int:
        return int(np.argmin(self.dev_perplexities[::-1])) if self.dev_perplexities else 0


class Trainer:
    def __init__(self, network: Network, train: Sequences, dev: Sequences, seed: int) -> None:
        self.settings, self.train, self.dev, self.seed = network.settings, train, dev, seed
        self.step_words = min(self.settings.batch_words, max(MIN_STEP_WORDS, len(train) // MIN_STEPS))
        self.device = best_device()
        # A generator of its own, because the global one is shared with other threads.
        self.random = torch.Generator(self.device).manual_seed(seed)
        counts = torch.from_numpy(np.bincount(train.targets, minlength=network.words) + 0.5)
        unigram = (counts / counts.sum()).to(self.device, torch.float32)
        self.network = network.to(self.device)
        self.network.initialise(unigram, self.random)
        self.loss = Loss(network, unigram)
        self.optimisers = _optimisers(network)
        self.position = TrainerState()
        self.best: dict[str, Tensor] = {}

    def run(self, checkpoint: Checkpoint, progress: Progress) -> dict[str, Tensor]:
        """The weights after the epoch with the best dev perplexity."""
        if saved := checkpoint.restore(self.network, self.optimisers):
            self.best, self.position = saved[0], TrainerState(**saved[1])
        position, settings = self.position, self.settings
        while position.epoch < settings.epochs and position.epochs_since_best < settings.patience:
            shuffle = np.random.default_rng([self.seed, position.epoch])
            for batch in self.train.batches(self.step_words, shuffle)[position.batch :]:
                self._train_batch(batch)
                checkpoint.save_if_due(self.network, self.optimisers, self.best, asdict(position))
                progress(position.words, len(self.train) * settings.epochs, self._note())
            self._end_epoch()
        checkpoint.remove()
        return self.best

    def _train_batch(self, batch: np.ndarray) -> None:
        self.random.manual_seed(hash((self.seed, self.position.words)) % 2**63)
        state = None
        for step in self.train.steps(batch, self.device):
            with training_precision(self.device):
                outputs, state = self.network(step.inputs, state, self.random)
                outputs = outputs.flatten(0, 1).index_select(0, step.real)
                loss = self.loss(outputs, step.histories, step.targets, self.random)
            loss.backward()
            self._update()
            state = detached(state)
            self.position.words += len(step.targets)
        self.position.batch += 1

    def _update(self) -> None:
        done = self.position.words / (len(self.train) * self.settings.epochs)
        pace = min(0.1 + 50 * done, 1, 1.5 * (1 - done))  # Warm up, hold, and fall to nothing.
        limit = GRADIENT_LIMIT * self.step_words
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), limit, foreach=True)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = optimiser.defaults["lr"] * pace
            optimiser.step()
            optimiser.zero_grad()

    def _end_epoch(self) -> None:
        perplexity = self._dev_perplexity()
        if not np.isfinite(perplexity):
            raise UserError("The network's training diverged. Lower the recipe's learning_rate.")
        self.position.dev_perplexities.append(perplexity)
        if not self.position.epochs_since_best:
            self.best = {name: weights.clone() for name, weights in self.network.state_dict().items()}
        self.position.epoch += 1
        self.position.batch = 0

    @torch.no_grad()
    def _dev_perplexity(self) -> float:
        """Over the words that the network has outputs of its own for."""
        losses = []
        for batch in self.dev.batches(1024, np.random.default_rng(0)):
            state = None
            for step in self.dev.steps(batch, self.device):
                with training_precision(self.device):
                    outputs, state = self.network(step.inputs, state)
                    scores = self.network.scores(outputs.flatten(0, 1)[step.real], step.histories)
                losses.append(cross_entropy(scores, step.targets, reduction="none")[step.targets != UNKNOWN])
        return torch.cat(losses).mean().exp().item()

    def _note(self) -> str:
        note = f"Training the network: epoch {self.position.epoch + 1} of {self.settings.epochs}"
        seen = self.position.dev_perplexities
        return f"{note}, dev perplexity {seen[-1]:.1f}" if seen else note


def _optimisers(network: Network) -> list[torch.optim.Optimizer]:
    rate, decay = network.settings.learning_rate, network.settings.weight_decay
    dense = [weights for name, weights in network.named_parameters() if not name.startswith("maxent")]
    groups = [
        {"params": [weights for weights in dense if weights.ndim > 1], "weight_decay": decay},
        {"params": [weights for weights in dense if weights.ndim == 1], "weight_decay": 0},
    ]
    adam = torch.optim.AdamW(groups, rate, betas=(0.9, 0.99), fused=True)
    if network.maxent is None:
        return [adam]
    # Adam would give an n-gram seen once as large a step as a common one.
    return [adam, torch.optim.Adagrad([network.maxent.table], MAXENT_RATE, initial_accumulator_value=1)]

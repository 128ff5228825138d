"""Extrapolates a learning curve beyond the text that has been collected, with a 95% interval."""

from dataclasses import dataclass

import numpy as np

from corpora.tokens import TokenText
from modeling.evaluation.results import savings_from
from modeling.evaluation.statistics import Estimate

DRAWS = 1000
MIN_SIZES = 5
MIN_DOCUMENTS = 3
# Savings are fitted as a + b * size**-c. Below 0 a curve is still steepening, as a mixture's does at first.
EXPONENTS = np.linspace(-0.305, 0.995, 66)


def sizes_up_to(most: int) -> list[int]:
    """The training sizes to measure: two for each doubling, starting at 1/32 of the documents."""
    return sorted({size for step in range(11) if (size := round(most / 2 ** (step / 2))) >= MIN_DOCUMENTS})


def first_documents(text: TokenText, count: int, sample: int, seed: int) -> TokenText:
    order = np.random.default_rng([seed, sample]).permutation(text.document_count)
    return text.take_documents(np.sort(order[:count]))


@dataclass(frozen=True)
class Curve:
    """Savings on one test text after training on nested random samples of growing size."""

    sizes: np.ndarray  # Documents, ascending.
    keystrokes: np.ndarray  # By size, sample and test document.
    characters: np.ndarray  # By test document.

    def up_to(self, size: float) -> "Curve":
        kept = self.sizes <= size
        return Curve(self.sizes[kept], self.keystrokes[kept], self.characters)

    @property
    def savings(self) -> np.ndarray:
        return savings_from(self.keystrokes.sum(axis=2).mean(axis=1), self.characters.sum())

    def gains(self, sizes: np.ndarray, seed: int = 0) -> list[Estimate]:
        """The savings that each of these sizes would add to the largest measured one, with 95% intervals.

        Each draw resamples the test documents and the samples, fits a random number of the largest sizes
        (since no formula is known to hold over the whole curve), and adds noise for the future text.
        """
        random = np.random.default_rng(seed)
        _, samples, documents = self.keystrokes.shape
        growth, draws = np.asarray(sizes) / self.sizes[-1], []
        noise = self._spread_of_a_doubling() * np.sqrt(2 * (1 - 1 / growth))
        for _ in range(DRAWS):
            weights = np.bincount(random.integers(documents, size=documents), minlength=documents)
            keystrokes = (self.keystrokes @ weights)[:, random.integers(samples, size=samples)].mean(axis=1)
            savings = savings_from(keystrokes, max(1, self.characters @ weights))
            first = random.integers(len(self.sizes) - MIN_SIZES + 1)
            fitted = _fitted_gains(self.sizes[first:] / self.sizes[-1], savings[first:], growth)
            draws.append(fitted + noise * random.standard_t(max(samples - 1, 2)))
        low, middle, high = np.percentile(draws, [2.5, 50, 97.5], axis=0).tolist()
        return list(map(Estimate, middle, low, high))

    def _spread_of_a_doubling(self) -> float:
        """The standard deviation, over samples, of the gain from the last doubling, in points."""
        by_sample = savings_from(self.keystrokes.sum(axis=2), self.characters.sum())
        half = np.abs(self.sizes - self.sizes[-1] / 2).argmin()
        return float(np.std(by_sample[-1] - by_sample[half], ddof=1))


def _fitted_gains(sizes: np.ndarray, savings: np.ndarray, growth: np.ndarray) -> np.ndarray:
    """Least squares for each exponent, in which larger sizes, being less noisy, count for more."""
    weights = sizes / sizes.sum()
    shapes = sizes ** -EXPONENTS[:, None]
    shapes -= (shapes @ weights)[:, None]
    covariance, variance = shapes @ (weights * savings), shapes**2 @ weights
    best = np.argmax(covariance**2 / variance)
    return covariance[best] / variance[best] * (growth ** -EXPONENTS[best] - 1)

"""Checks the learning curve's forecast: from a random share of the training text, predict the whole.

python -m benchmarks.forecasts DATA/plain/turk.train.txt DATA/plain/turk.test.txt

Unlike the check in a report, each trial sees nothing of the documents outside its share. Nothing is timed.
"""

import argparse

import numpy as np

from corpora.tokens import TokenText
from modeling.evaluation.simulator import evaluate
from modeling.experiments.sections.extrapolation import Curve, first_documents, sizes_up_to
from modeling.lm.recipes import load_recipe
from modeling.lm.training import Training

SAMPLES = 5


def totals(train: TokenText, test: TokenText) -> tuple[np.ndarray, np.ndarray]:
    return evaluate(Training([train]).train(load_recipe("kneser-ney")), test).savings_totals()


def curve_of(train: TokenText, test: TokenText) -> Curve:
    sizes = sizes_up_to(train.document_count)
    found = np.array(
        [
            [totals(first_documents(train, size, sample, 0), test) for sample in range(SAMPLES)]
            for size in sizes
        ]
    )
    return Curve(np.array(sizes), found[:, :, 0], found[0, 0, 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--trials", type=int, default=10)
    arguments = parser.parse_args()
    train, test = TokenText.read(arguments.train), TokenText.read(arguments.test)
    keystrokes, characters = totals(train, test)
    whole = 100 * (1 - keystrokes.sum() / characters.sum())
    print(f"The whole text saves {whole:.2f}%.\n")
    print(
        "| from | savings then | forecast | mean error | largest | interval | inside |\n" + "|---" * 7 + "|"
    )
    for name, parts in {"half": 2, "a quarter": 4}.items():
        trials = []
        for trial in range(arguments.trials):
            curve = curve_of(first_documents(train, train.document_count // parts, trial, 1), test)
            (gain,) = curve.gains(np.array([train.document_count]))
            trials.append(curve.savings[-1] + np.array([0, *gain]))
        then, forecast, low, high = np.transpose(trials)
        errors, inside = abs(forecast - whole), np.count_nonzero((low <= whole) & (whole <= high))
        print(
            f"| {name} | {then.mean():.2f} | {forecast.mean():.2f} | {errors.mean():.2f} "
            f"| {errors.max():.2f} | ±{(high - low).mean() / 2:.2f} | {inside} of {len(trials)} |"
        )


if __name__ == "__main__":
    main()

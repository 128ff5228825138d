"""`experiment run domains` from a cold cache, against lmplz training a trigram on each of its training sets.

python -m benchmarks.domains DATA/corpora

It imports the six corpora into a site of its own, which is not timed. It prints the savings too.
lmplz is found on PATH.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from benchmarks.peers import lmplz, run
from benchmarks.scratch_site import scratch_site

CORPORA = {
    "turk": "turk-dialogues",
    "aac-comm": "aac-comm",
    "sbcsae": "sbcsae",
    "switchboard": "swda",
    "enron": "enron",
    "slate": "slate",
}


def lmplz_seconds(folder: Path, most_folds: int) -> tuple[int, int, float]:
    """How many training sets there are and were timed, and the time for all but the tuned mixture's."""
    from modeling.experiments.built_in.domains import TUNED
    from modeling.experiments.designs import Design, Plan
    from modeling.models import Report

    report = Report.objects.latest("pk")
    plan = Plan(Design.model_validate_json(report.design), list(report.versions.all()))
    by_score = defaultdict(dict)
    for cell in plan.cells:
        if cell.labels["training"] != TUNED:
            by_score[cell.labels["corpus"], cell.labels["training"]][cell.training_key] = cell
    sets, timed, total = 0, 0, 0.0
    for cells in by_score.values():
        taken = []
        for cell in list(cells.values())[:most_folds]:
            with (folder / "train.txt").open("w", encoding="utf-8") as file:
                for text in cell.train:
                    loaded = plan.workspace.text(text, cell.held_out_for(text))
                    file.writelines(" ".join(words) + "\n" for words in loaded.utterances())
            # With a small buffer lmplz is quicker than with its default, 80% of the memory.
            taken.append(
                lmplz(
                    folder / "train.txt", folder / "peer.arpa", 3, "-S", "1G", "--discount_fallback"
                ).seconds
            )
        sets, timed, total = (
            sets + len(cells),
            timed + len(taken),
            total + len(cells) * sum(taken) / len(taken),
        )
    return sets, timed, total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--lmplz-folds", type=int, default=11, help="Time this many folds, and scale to 11.")
    arguments = parser.parse_args()
    with scratch_site() as folder:
        for name, source in CORPORA.items():
            run("turnloom", "corpus", "import", arguments.corpora / source, "--name", name)
        # Numba compiles once an installation. These cells are not among the timed ones.
        run("turnloom", "experiment", "run", "domains", "--corpus=turk", "--corpus=aac-comm", "--set=folds=1")
        named = [f"--corpus={name}" for name in CORPORA]
        ours = run("turnloom", "experiment", "run", "domains", *named, "--fresh", "-o", f"{folder}/report")
        print(next(folder.glob("report/tables/1-*.csv")).read_text("utf-8"))
        sets, timed, theirs = lmplz_seconds(folder, arguments.lmplz_folds)
    peer = f"`lmplz -o 3 -S 1G` on its {sets} training sets ({timed} timed)"
    print("| work | peer | its figure | ours | ratio |\n|---|---|---|---|---|")
    print(
        f"| `domains`: train, tune, test and report | {peer} | {theirs:.0f} s "
        f"| {ours.seconds:.0f} s, {ours.megabytes:,.0f} MB a process | {theirs / ours.seconds:.1f}× |"
    )


if __name__ == "__main__":
    main()

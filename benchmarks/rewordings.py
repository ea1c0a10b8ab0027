"""Fits the weights of review/same_meaning.py on every other group of reworded_questions.txt, and measures on the rest.

    python benchmarks/rewordings.py

Each held-out rewording and look-alike is offered the best of all groups' first questions, as in a run.
"""

from pathlib import Path

import numpy as np

from canon.review import same_meaning


def groups():
    _, *blocks = (Path(__file__).parent / "reworded_questions.txt").read_text("utf-8").strip().split("\n\n")
    return [(first, {line[2:]: line[0] == "=" for line in others}) for first, *others in map(str.splitlines, blocks)]


def fitted(some):
    """Logistic regression with a little shrinkage, by Newton's method."""
    rows = np.array([same_meaning.features(other, first) for first, others in some for other in others])
    is_same = np.array([label for _, others in some for label in others.values()])
    weights = np.zeros(rows.shape[1])
    for _ in range(30):
        chances = 1 / (1 + np.exp(-rows @ weights))
        curvature = rows.T * (chances * (1 - chances)) @ rows + np.eye(len(weights)) / 2
        weights -= np.linalg.solve(curvature, rows.T @ (chances - is_same) + weights / 2)
    return tuple(weights.round(2).tolist())


def main():
    every = groups()
    same_meaning.WEIGHTS = fitted(every[::2])
    right = {other: first if is_same else None for first, others in every[1::2] for other, is_same in others.items()}
    offers = same_meaning.rewordings(list(right), [first for first, _ in every])
    wrong = {new: old for new, old in offers.items() if right[new] != old}
    rewordings = sum(map(bool, right.values()))
    print("WEIGHTS =", same_meaning.WEIGHTS)
    print(f"Found {len(offers) - len(wrong)} of {rewordings} rewordings, among {len(right) - rewordings} look-alikes.")
    print(f"Wrong offers: {len(wrong)} of {len(offers)}.", *(f"{new} / {old}" for new, old in wrong.items()), sep="\n")


if __name__ == "__main__":
    main()

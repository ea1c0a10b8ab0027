"""Fits the clause finders, and the model that tells a contract from other documents. It needs scikit-learn.

    python benchmarks/clauses/fit_finders.py DATA OUT [SUITE]...

DATA holds `labelled`, `suites` and `documents`. finders.npz and measured.json are written to OUT, which is
src/canon/reason/clauses for the weights that ship. The documents of each named suite are left out of the fit.

Each fifth of the contracts is scored by finders fitted on the rest. The confidences are fitted on those scores, and
measured.json has their accuracy.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
from labelled import LABELS, ROWS, contracts, matrix
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from canon.ingest.dataset import scan
from canon.reason.clauses import finder
from canon.reason.clauses.documents import Genre, signs
from canon.reason.clauses.features import Vocabulary
from canon.reason.clauses.keys import FIRST_PAIR, with_pairs, word_keys

FOLDS = 5
NO_CONTRACTS = ("suites/everyday/docs", "suites/everyday-2/docs", "suites/wiki/docs", "documents/files")


def fit_vocabulary(documents):
    """The words and pairs that at least three documents have."""
    texts = [[np.unique(np.uint32(with_pairs(word_keys(p.text)))) for p in document.passages] for document in documents]
    keys, spread = np.unique(np.concatenate([np.unique(np.concatenate(own)) for own in texts]), return_counts=True)
    _, counts = np.unique(np.concatenate([keys for own in texts for keys in own]), return_counts=True)
    rarity = np.sqrt(np.log(sum(map(len, texts)) / (1 + counts)) + 1) * np.where(keys < FIRST_PAIR, 1.25, 1)
    return Vocabulary(keys[spread >= 3], rarity[spread >= 3].astype(np.float16).astype(np.float64))


def separator(rows, labels, weight):
    """The weights, and then the bias."""
    if len(set(labels)) < 2:
        return np.zeros(rows.shape[1] + 1)
    fitted = LinearSVC(C=0.3, class_weight={0: 1, 1: weight}, tol=0.05, dual=True, random_state=0).fit(rows, labels)
    return np.append(fitted.coef_[0], fitted.intercept_)


def fit_passages(some, vocabulary):
    """By kind: its finder and its stance, fitted on all, and each contract's scores from a fit without its fold."""
    each = [matrix(vocabulary.rows_of(contract.document), vocabulary.width) for contract in some]
    rows, heights = sparse.vstack(each).tocsr(), [own.shape[0] for own in each]
    folds = np.repeat(np.arange(len(some)) % FOLDS, heights)
    clause = {kind: np.concatenate([one.overlap[kind] for one in some]) > 0.3 for kind in some[0].overlap}
    # A sample of the passages that are no kind of clause does as well as all, in a fraction of the time.
    sampled = np.any(list(clause.values()), axis=0) | (
        np.random.default_rng(0).random(len(folds)) < 20_000 / len(folds)
    )
    fitted, scores = {}, {kind: np.zeros((2, len(folds))) for kind in clause}
    for fold in range(FOLDS + 1):
        seen, unseen = sampled & (folds != fold), folds == fold
        train, test = rows[seen], rows[unseen]
        for kind, is_clause in clause.items():
            denies = np.repeat([one.values[kind] == "Contradiction" for one in some], heights)[seen & is_clause]
            own, stance = separator(train, is_clause[seen], 3), separator(train[is_clause[seen]], denies, 1)
            scores[kind][:, unseen] = test @ own[:-1] + own[-1], test @ stance[:-1]
            fitted[kind] = own, stance
    return fitted, {kind: np.split(both, np.cumsum(heights)[:-1], axis=1) for kind, both in scores.items()}


def by_kind(examples, own_slopes):
    """A logistic model for each kind: one that all share, a bias of its own, and a little of its own weights."""
    rows, given, labels = map(np.array, zip(*examples, strict=True))
    centre, kind = given.mean(axis=0), sparse.eye(len(ROWS)).tocsr()[rows]
    own = [kind.multiply(own_slopes * column[:, None]) for column in (given - centre).T]
    fitted = LogisticRegression(C=1, max_iter=1000).fit(sparse.hstack([3 * (given - centre), *own, kind]), labels)
    shared, own, biases = np.split(fitted.coef_[0], [len(centre), -len(ROWS)])
    slopes = 3 * shared + own_slopes * own.reshape(len(centre), -1).T
    return np.column_stack([slopes, biases + fitted.intercept_ - slopes @ centre])


def applied(model, kind, given):
    return finder.probability(given @ model[ROWS[kind], :-1] + model[ROWS[kind], -1])


def fit_confidences(cases):
    """`cases` are (kind, contract, scores, stances). Also gives how each came out."""
    choices, presences, denials, outcomes = [], [], [], {}
    for kind, contract, scores, _ in cases:
        best, overlap = finder.best_of(scores), contract.overlap[kind]
        presences.append((ROWS[kind], finder.document_signs(scores), overlap.any()))
        if overlap.any():
            each = finder.passage_signs(scores, best, contract.document.passages)
            choices += [(ROWS[kind], given, overlap[number] > 0) for given, number in zip(each, best, strict=True)]
    choice, presence = by_kind(choices, 0.3), by_kind(presences, 0.5)
    for kind, contract, scores, stances in cases:
        best, overlap = finder.best_of(scores), contract.overlap[kind]
        chances = applied(choice, kind, finder.passage_signs(scores, best, contract.document.passages))
        if contract.values[kind] in ("Entailment", "Contradiction"):
            given = finder.stance_signs(stances[best], chances)
            denials.append((ROWS[kind], given, contract.values[kind] == "Contradiction"))
        found = finder.Found(applied(presence, kind, finder.document_signs(scores)), [(None, chances.max())])
        is_first = overlap[best[np.argmax(chances)]] > 0
        outcomes.setdefault(kind, []).append(
            (overlap.any(), is_first, is_first if found.is_an_answer else not overlap.any())
        )
    return {"choice": choice, "presence": presence, "denial": by_kind(denials, 1)}, outcomes


def fit_genres(data, labelled):
    others = [document for folder in NO_CONTRACTS for document in everything(data / folder)]
    examples = [(document.text.decode(), Genre.OTHER) for document in others if "commonpaper" not in document.source]
    examples += [(text[at : at + 2000], genre) for text, genre in examples for at in range(0, len(text[:20_000]), 2000)]
    examples += [(one.document.text.decode(), Genre.CONTRACT) for one in labelled["cuad"]]
    examples += [(one.document.text.decode(), Genre.NDA) for one in labelled["contract-nli"]]
    given = [signs(text)[:-1] for text, _ in examples]
    fitted = LogisticRegression(C=0.5, class_weight="balanced").fit(given, [genre for _, genre in examples])
    # An NDA has the other kinds of clause too, so little is lost by taking a contract for one.
    return np.column_stack([fitted.coef_, fitted.intercept_ + np.array([1, 0, 1])])


def everything(folder):
    dataset = scan(folder)
    return dataset.documents(dataset.sources)


def in_bytes(weights):
    """Eight bits for each weight, and a scale for each row. The smallest become zero, which packs well."""
    scales = np.abs(weights).max(axis=1) / 127 + 1e-12
    small = np.round(weights / scales[:, None]).astype(np.int8)
    return np.where(np.abs(small) > 1, small, 0).astype(np.int8), scales


def main(data, out, *suites):
    left_out = {path.name for suite in suites for path in (data / "suites" / suite / "docs").iterdir()}
    labelled = {
        name: [one for one in contracts(data / "labelled", name) if one.document.source not in left_out]
        for name in LABELS
    }
    vocabulary = fit_vocabulary([one.document for some in labelled.values() for one in some])
    fitted, cases = {}, []
    for some in labelled.values():
        weights, scores = fit_passages(some, vocabulary)
        fitted |= weights
        cases += [(kind, one, *both) for kind in scores for one, both in zip(some, scores[kind], strict=True)]
    confidences, outcomes = fit_confidences(cases)
    own, stance = (np.array([fitted[kind][part] for kind in ROWS]) for part in (0, 1))
    (finders, scales), (stances, stance_scales) = in_bytes(own[:, :-1]), in_bytes(stance[:, :-1])
    np.savez_compressed(
        out / "finders.npz",
        key_steps=np.diff(vocabulary.keys, prepend=np.uint32(0)),
        rarity=vocabulary.rarity.astype(np.float16),
        finders=finders,
        scales=scales,
        biases=own[:, -1],
        stances=stances,
        stance_scales=stance_scales,
        genres=fit_genres(data, labelled),
        **confidences,
    )
    measured = {}
    for kind in ROWS:
        present, first, correct = np.array(outcomes[kind]).T
        shares = {"first": first[present].mean(), "correct": correct.mean()}
        measured[kind] = {"contracts": len(present), "with_it": int(present.sum())}
        measured[kind] |= {name: round(float(share), 2) for name, share in shares.items()}
    lines = ",\n".join(f"  {json.dumps(kind)}: {json.dumps(figures)}" for kind, figures in measured.items())
    (out / "measured.json").write_text(f"{{\n{lines}\n}}\n")
    print({name: np.mean([figures[name] for figures in measured.values()]).round(3) for name in shares})


if __name__ == "__main__":
    warnings.simplefilter("ignore", FutureWarning)
    main(*map(Path, sys.argv[1:3]), *sys.argv[3:])

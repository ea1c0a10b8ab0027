"""Fits the matcher from a question's words to a kind of clause. It needs scikit-learn.

    python benchmarks/clauses/fit_matcher.py DATA OUT WORK

It is a logistic model on the words and pairs of wordings.txt, and on each word's vector from the embedding model, so
that words which no wording has count too. The vectors are then folded into a weight for each word, and the matcher
needs no model. matcher.json.gz is written to OUT. WORK keeps the vectors.
"""

import gzip
import json
import random
import re
import sys
from base64 import b64encode
from collections import Counter
from pathlib import Path

import numpy as np
from labelled import LABELS, ROWS, matrix
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from canon.models.local import catalog, inference
from canon.reason.clauses import matcher, weights
from canon.reason.clauses.features import Vocabulary
from canon.reason.clauses.keys import FIRST_PAIR, with_pairs, word_key, word_keys
from canon.reason.clauses.kinds import NONE

HERE = Path(__file__).parent
STRENGTH = 20
SYNONYMS = (
    "agreement|contract|deal|document",
    "a party|either party|one party|one side|anyone|the company|one of the parties",
    "the other party|the counterparty|the other side",
    "supplier|vendor|provider|seller|contractor",
    "customer|buyer|client|purchaser",
    "recipient|receiving party",
    "discloser|disclosing party",
    "Is there|Does the contract have|Does the agreement include|Does it contain",
)
FRAMES = (
    "{}",
    "{}",
    "{}",
    "Under this contract: {}",
    "According to the agreement, {}",
    "Please tell me: {} Quote the clause.",
)
TOPIC_FRAMES = (
    "What does the contract say about {}?",
    "Find the provision that deals with {}.",
    "Is there a clause on {}?",
    "Highlight the parts related to {} that a lawyer should review.",
)


def wordings(name):
    kind = None
    for line in (HERE / name).read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and kind:
            yield line, kind


def varied(examples):
    """Each also with other words for the parties and the contract, and inside words that say nothing of its kind."""
    draw = random.Random(0)
    for text, kind in examples:
        yield text, kind
        for synonyms in SYNONYMS:
            text = re.sub(rf"\b(?:{synonyms})\b", draw.choice(synonyms.split("|")), text, count=1)
        yield draw.choice(FRAMES if text.endswith(("?", ".")) else TOPIC_FRAMES).format(text), kind


def label_wordings(data):
    """The statements of ContractNLI, as its labellers were given them."""
    labels = json.loads((data / "labelled/contract-nli/labels.jsonl").read_bytes().splitlines()[0])["kinds"]
    for kind, words in (entry.split(maxsplit=1) for entry in LABELS["contract-nli"].split(";")):
        yield from ((text, kind) for text in labels if words in text)


def word_vectors(data, texts, work):
    """By key, for the commonest spelling of each word that a wording or three contracts have."""
    spread = Counter()
    for path in sorted(data.glob("labelled/*/docs/*")):
        spread.update(set(re.findall(r"\b[a-z]{2,}\b", path.read_text("utf-8"))))
    spread.update(dict.fromkeys(re.findall(r"[a-z]+", " ".join(texts).lower()), 3))
    words = {word_key(word): word for word, count in sorted(spread.items(), key=lambda pair: pair[::-1]) if count >= 3}
    kept = work / "word_vectors.npz"
    known = dict(zip(*np.load(kept).values(), strict=True)) if kept.exists() else {}
    known |= {word: inference.embed(catalog.EMBED, f"query: {word}")[0] for word in words.values() if word not in known}
    np.savez(kept, list(known), list(known.values()))
    return {key: known[word] for key, word in words.items()}


def fit(examples, vectors):
    texts, labels = [text for text, _ in examples], [ROWS.get(kind, len(ROWS)) for _, kind in examples]
    counts = Counter(key for text in texts for key in set(with_pairs(word_keys(text))))
    keys = np.array(sorted(vectors.keys() | counts.keys()), np.uint32)
    rarity = np.log(len(texts) / np.array([counts[key] + 3 for key in keys.tolist()])) * np.where(
        keys < FIRST_PAIR, 1, 0.5
    )
    vocabulary = Vocabulary(keys, rarity.round(2))
    centre = np.mean(list(vectors.values()), axis=0)
    meanings = np.array([vectors.get(key, centre) - centre for key in keys.tolist()])
    meanings /= np.linalg.norm(meanings, axis=1, keepdims=True) + 1e-9
    rows = matrix(vocabulary.weighted([with_pairs(word_keys(text)) for text in texts]), len(keys))
    model = LogisticRegression(C=STRENGTH, max_iter=500, class_weight={len(ROWS): 0.5})
    model.fit(sparse.hstack([rows, rows @ meanings]).tocsr(), labels)
    folded = model.coef_[:, : len(keys)] + model.coef_[:, len(keys) :] @ meanings.T
    scale = np.abs(folded).max() / 127
    small = np.round(folded / scale).astype(np.int8)
    fitted = {"keys": keys.tolist(), "rarity": vocabulary.rarity.tolist(), "biases": model.intercept_.tolist()}
    return fitted | {"weights": b64encode(small.T.tobytes()).decode(), "scale": scale}


def measure(examples):
    found = [(kind, matcher.matched(text) or NONE) for text, kind in examples]
    of_kinds, others = ([(kind, got) for kind, got in found if (kind == NONE) is wanted] for wanted in (False, True))
    print(
        f"Of {len(of_kinds)} that mean a kind, {sum(kind == got for kind, got in of_kinds)} get it and",
        f"{sum(got not in (kind, NONE) for kind, got in of_kinds)} get another.",
        f"Of {len(others)} that mean none, {sum(got != NONE for _, got in others)} get one.",
    )


def main(data, out, work):
    examples = list(varied([*wordings("wordings.txt"), *label_wordings(data)]))
    fitted = fit(examples, word_vectors(data, [text for text, _ in examples], work))
    (out / weights.MATCHER).write_bytes(gzip.compress(json.dumps(fitted).encode(), mtime=0))
    weights.FOLDER = out
    measure(wordings("unseen_wordings.txt"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

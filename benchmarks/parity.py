"""Checks that Canon's graphs give the scores that `transformers` gives for the same checkpoints.

    python -m venv /tmp/reference && /tmp/reference/bin/pip install torch transformers
    python benchmarks/parity.py /tmp/reference/bin/python

The reference runs in an environment of its own, since Canon does not depend on PyTorch.
"""

import json
import subprocess
import sys

TOLERANCE = 1e-3
CLAUSE = "Either party may end this agreement on 30 days' written notice, and fees already paid are not refunded. "
PAIRS = [
    ("How long is the notice period?", CLAUSE),
    ("Who pays the deposit?", "Zoë 🔑 pays the deposit of 1,800 EUR. 押金为九百元。"),
    ("The ferry carries 120 cars.", "The ferry carries no cars."),
    # Long enough for DeBERTa's shared distance buckets, and then for truncation.
    ("Are fees refunded?", CLAUSE * 15),
    ("Are fees refunded?", CLAUSE * 40),
]


def reference(role, name, revision):
    import torch
    import transformers

    kinds = {"read": transformers.AutoModelForQuestionAnswering}
    kind = kinds.get(role, transformers.AutoModelForSequenceClassification)
    model = kind.from_pretrained(name, revision=revision).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
    for first, second in PAIRS:
        tokens = tokenizer(first, second, truncation=True, max_length=512, return_tensors="pt")
        with torch.no_grad():
            output = model(**tokens)
        if role == "rerank":
            yield output.logits[0].tolist()
        elif role == "entail":
            shares = output.logits[0].softmax(0).tolist()
            yield [shares[model.config.label2id[label]] for label in ("entailment", "neutral", "contradiction")]
        else:
            starts, ends = output.start_logits[0].tolist(), output.end_logits[0].tolist()
            text = [place for place, part in enumerate(tokens.sequence_ids()) if part == 1]
            yield [max(starts[a] + ends[b] for a in text for b in text if 0 <= b - a <= 40), starts[0] + ends[0]]


def ours(role, model):
    from canon.models.local import inference as local

    for first, second in PAIRS:
        if role == "rerank":
            yield local.rerank(model, first, [second])
        elif role == "entail":
            yield local.entail(model, [(first, second)])[0]
        else:
            found = local.read(model, first, second)
            yield [found.answers[0].score, found.no_answer]


def main(python):
    from canon.models.local.catalog import DEFAULTS

    gaps = {}
    for role in ("rerank", "read", "entail"):
        model = DEFAULTS[role]
        expected = json.loads(subprocess.check_output([python, __file__, role, model.name, model.revision]))
        rows = zip(ours(role, model), expected, strict=True)
        gaps[role] = max(abs(a - b) for got, wanted in rows for a, b in zip(got, wanted, strict=True))
        print(f"{role:7} {model.name:40} largest difference {gaps[role]:.1e}")
    return int(not all(gap <= TOLERANCE for gap in gaps.values()))


if __name__ == "__main__":
    if len(sys.argv) == 4:
        print(json.dumps(list(reference(*sys.argv[1:]))))
    else:
        sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)

"""Compares Canon's 8-bit graphs with `transformers` in floating point, on the same checkpoints: scores and speed.

    python -m venv /tmp/reference && /tmp/reference/bin/pip install torch transformers
    python benchmarks/parity.py /tmp/reference/bin/python

The reference runs in an environment of its own, since Canon does not depend on PyTorch. Both use one thread, and the
times are processor time.
"""

import json
import math
import os
import subprocess
import sys
import time

TOLERANCES = {"rerank": 0.5, "entail": 0.1, "instruct": 0.2}
"""The reranker gives logits between about -12 and 12; the others give probabilities. Rounding moves them."""
CLAUSE = "Either party may end this agreement on 30 days' written notice, and fees already paid are not refunded. "
PAIRS = [
    ("How long is the notice period?", CLAUSE),
    ("Who pays the deposit?", "Zoë 🔑 pays the deposit of 1,800 EUR. 押金为九百元。"),
    ("The ferry carries 120 cars.", "The ferry carries no cars."),
    ("Are fees refunded?", CLAUSE * 6),
    ("Are fees refunded?", CLAUSE * 15),  # Long enough for the shared distance buckets.
]
OPTIONS = ("yes", "no")


def prompt(first, second):
    return f"{second}\n\n{first} Answer yes or no."


def reference(role, name, revision):
    import torch
    import transformers

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    kind = transformers.AutoModelForSeq2SeqLM if role == "instruct" else transformers.AutoModelForSequenceClassification
    model = kind.from_pretrained(name, revision=revision, dtype=torch.float32).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)

    def scores(first, second):
        if role == "instruct":
            tokens = tokenizer(prompt(first, second), return_tensors="pt")
            shares = model(**tokens, decoder_input_ids=torch.tensor([[0]])).logits[0, 0].softmax(0)
            return [float(shares[tokenizer(option).input_ids[0]]) for option in OPTIONS]
        logits = model(**tokenizer(first, second, return_tensors="pt")).logits[0]
        return (logits if role == "rerank" else logits.softmax(0)).tolist()

    return scores


def ours(role, model):
    from canon.models.local import inference, prompting

    return {
        "rerank": lambda *pair: [inference.rerank(model, *pair)],
        "entail": lambda *pair: inference.entail(model, *pair),
        "instruct": lambda *pair: list(map(math.exp, prompting.choose(model, prompt(*pair), OPTIONS).scores)),
    }[role]


def timed(scores):
    scores("Warm", "up")
    start = time.process_time()
    return [scores(*pair) for pair in PAIRS], time.process_time() - start


def main(python):
    os.environ["CANON_MODEL_THREADS"] = "1"
    from canon.models.local.catalog import DEFAULTS

    is_apart = False
    for role, tolerance in TOLERANCES.items():
        model = DEFAULTS[role].but(adapter=None)
        expected, theirs = json.loads(subprocess.check_output([python, __file__, role, model.name, model.revision]))
        found, seconds = timed(ours(role, model))
        gap = max(abs(a - b) for rows in zip(found, expected, strict=True) for a, b in zip(*rows, strict=True))
        print(f"{model.name:46} largest difference {gap:.3f}; {seconds:.2f} s beside {theirs:.2f} s")
        is_apart |= gap > tolerance
    return is_apart


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit(main(sys.argv[1]))
    print(json.dumps(timed(reference(*sys.argv[1:]))))

"""Tunes the reranker to questions in a reviewer's words. It needs torch and transformers.

    python benchmarks/fit_reranker.py DATA WORK

It trains a low-rank adapter, in one pass over the suite `searches`: each question's evidence has to come before the
other windows that the search finds. The logits are then put back on the plain model's scale, which thresholds rely on.
The adapter is written into the package, under the name that the catalog gives. Run fit.py after it.
"""

import random
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import suites
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from canon.core.calls import Unrecorded
from canon.index.contract import Contract, Mode
from canon.index.windows import window_of, windows
from canon.models.local.catalog import PLAIN_RERANK, RERANK
from canon.models.local.conversion import ADAPTERS
from canon.reason.readers.interface import ReaderContext

SEARCH = Contract(mode=Mode.HYBRID, top_k=14, reranker=PLAIN_RERANK)
RANK, RATE, WARM_UP, BATCH, TOKENS = 8, 1e-3, 60, 4, 200
TEMPERATURE, ON_ITS_OWN = 2, 0.5
"""Beside its order, each window is judged on its own, so that a logit also says whether there is any answer."""


class Adapted(torch.nn.Module):
    def __init__(self, plain):
        super().__init__()
        self.plain = plain.to(torch.bfloat16)
        self.down = torch.nn.Parameter(torch.randn(RANK, plain.in_features) * 2 / plain.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(plain.out_features, RANK))

    def forward(self, rows):
        return self.plain(rows) + rows @ self.down.T @ self.up.T


def example(case, draw):
    """The question, a window that is evidence, the two best that are not, and two more."""
    with patch("canon.models.local.inference.rerank", return_value=0):
        hits = ReaderContext(case.library, Unrecorded(), SEARCH, case.subject.scope).search(case.subject.text)
    found = dict.fromkeys(window_of(hit.passage, SEARCH.window_bytes) for hit in hits)
    own = windows(case.library.document(case.gold["source"]), SEARCH.window_bytes)
    right = [window for window in own if case.reached(window.passages)]
    wrong = [window for window in found if not case.reached(window.passages)]
    if right and len(wrong) >= 4:
        yield case.subject.text, [one.text for one in (draw.choice(right), *wrong[:2], *draw.sample(wrong[2:], 2))]


def train(logits, parameters, examples):
    optimiser = torch.optim.AdamW(parameters)
    for step, (question, texts) in enumerate(examples):
        optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / WARM_UP, 1 - step / len(examples))
        scaled = logits(question, texts) / TEMPERATURE
        alone = torch.nn.functional.softplus(-scaled[0]) + torch.nn.functional.softplus(scaled[1:]).mean()
        (ON_ITS_OWN * alone - torch.log_softmax(scaled, 0)[0]).backward()
        if step % BATCH == BATCH - 1:
            torch.nn.utils.clip_grad_norm_(parameters, BATCH)
            optimiser.step()
            optimiser.zero_grad()
        if step % 200 == 0:
            print(f"{step} of {len(examples)}", flush=True)


def main(data, work):
    suites.remember_replies(work)
    torch.manual_seed(0)
    draw = random.Random(0)
    examples = [one for case in suites.sample(data, "searches", work) for one in example(case, draw)]
    tokenizer = AutoTokenizer.from_pretrained(RERANK.name, revision=RERANK.revision)
    model = AutoModelForSequenceClassification.from_pretrained(RERANK.name, revision=RERANK.revision)
    model.requires_grad_(False)
    layers = model.bert.named_modules()
    adapted = {name: Adapted(one) for name, one in layers if "encoder" in name and isinstance(one, torch.nn.Linear)}
    for name, layer in adapted.items():
        model.bert.set_submodule(name, layer)

    def logits(question, texts):
        given = tokenizer([question] * len(texts), texts, padding=True, truncation=True, max_length=TOKENS)
        with torch.autocast("cpu", torch.bfloat16):
            return model(**given.convert_to_tensors("pt")).logits[:, 0].float()

    @torch.no_grad()
    def sample():
        return torch.cat([logits(*one) for one in examples[:150]]).numpy()

    before = sample()
    train(logits, [one for one in model.parameters() if one.requires_grad], examples)
    after = sample()
    stretch = before.std() / after.std()
    shift = before.mean() - stretch * after.mean() + (stretch - 1) * model.classifier.bias.item()
    print(f"Logits were {before.mean():.1f} ± {before.std():.1f}, and became {after.mean():.1f} ± {after.std():.1f}")
    changes = {f"{name}.weight": (one.up.detach(), one.down.detach()) for name, one in adapted.items()}
    changes |= {"classifier.weight": ([[stretch - 1]], model.classifier.weight), "classifier.bias": ([[shift]], [[1]])}
    parts = {f"{name}.{part}": both[at] for name, both in changes.items() for at, part in enumerate(("up", "down"))}
    np.savez(ADAPTERS / RERANK.adapter, **{name: np.asarray(part).astype(np.float16) for name, part in parts.items()})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""The cases of a suite, and a cache of model replies. The scripts that fit and measure the readers share them.

A suite is a folder with `docs/` and `cases.jsonl`. Its cases are put in order by the digest of their ids, so the first
so many are a fixed sample. The cases about one document belong to one fold, and so do all on one folder of policies.

The suites in cases/ are model-written and model-labelled. `policies`, `policies-2` and `agreements` give byte ranges in
documents of DATA, and `small_folders` and `small_statements` hold their own. `searches` is only for the reranker, and
no other suite has its documents: other contracts, and the model-written ones in cases/invented.
"""

import hashlib
import json
import pickle
import sqlite3
import threading
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path

import yaml

from canon.index.library import Library
from canon.ingest.dataset import scan
from canon.models.local import inference, prompting
from canon.models.local.catalog import CONVERSION
from canon.record.plan import Subject

FOLDS = 3
POLICY_FOLDS = {"suites/everyday/docs": 0, "suites/everyday-2/docs": 1, "documents/files/md": 2}
CASES = Path(__file__).with_name("cases")
WRITTEN = ("policies", "policies-2", "agreements", "searches")
OWN = ("small_folders", "small_statements")


@dataclass
class Case:
    suite: str
    library: Library
    gold: dict
    fold: int = 0

    @property
    def job(self):
        return "answer" if "question" in self.gold else "check"

    @property
    def subject(self):
        gold = self.gold
        return Subject(gold["id"], gold.get("question") or gold["statement"], gold.get("scope"))

    def is_answered_by(self, found):
        """Whether a reader's candidate has the right place, verdict and words."""
        parts = found.items or [found]
        text = " ".join(" ".join(part.answer for part in parts).casefold().split())
        return (
            bool(self.reached([parts[0].passage, *parts[0].beside]))
            and self.gold.get("verdict") in (None, (found.verdict or "").lower())
            and all(any(word.casefold() in text for word in group) for group in self.gold.get("must_have") or ())
        )

    def reached(self, excerpts):
        """The sources, or sides of a conflict, whose gold evidence these excerpts overlap."""
        return {
            place.get("side", place["source"])
            for excerpt in excerpts
            for place in self.gold["evidence"]
            if place["source"] == excerpt.document.source
            and place["span"][0] < excerpt.span[1]
            and excerpt.span[0] < place["span"][1]
        }


def sample(root, named, scratch):
    """`SUITE`, or `SUITE=CASES` for the first so many."""
    name, _, count = named.partition("=")
    folder = root / "suites" / name
    found = _written(name, root) if name in WRITTEN else _own(name, scratch) if name in OWN else _public(name, folder)
    return sorted(found, key=lambda case: _digest(case.gold["id"]))[: int(count) if count else None]


def _digest(text):
    return int.from_bytes(hashlib.sha256(str(text).encode()).digest())


@cache
def _library(folder):
    return Library(lambda: scan(folder))


def _public(name, folder):
    for gold in map(json.loads, (folder / "cases.jsonl").read_bytes().splitlines()):
        document = gold.get("scope") or next((place["source"] for place in gold["evidence"]), gold["id"])
        fold = POLICY_FOLDS.get(f"suites/{name.removesuffix('-statements')}/docs", _digest(document) % FOLDS)
        yield Case(name, _library(folder / "docs"), gold, fold)


def _written(name, root):
    for gold in map(json.loads, (CASES / f"{name}.jsonl").read_bytes().splitlines()):
        evidence = [{"source": gold["source"], "span": span} for span in gold.get("spans", ())]
        text, scope = gold.get("question") or gold["statement"], gold.get("scope")
        gold |= {"id": f"{scope} {text}" if scope else text, "evidence": evidence}
        fold = _digest(scope) % FOLDS if scope else POLICY_FOLDS.get(gold["folder"], 0)
        yield Case(name, _library((CASES if gold["folder"] == "invented" else root) / gold["folder"]), gold, fold)


def _own(name, scratch):
    folders = yaml.safe_load((CASES / f"{name}.yaml").read_bytes())
    for number, folder in enumerate(folders.values() if isinstance(folders, dict) else folders):
        root = scratch / f"{name}-{number}"
        root.mkdir(parents=True, exist_ok=True)
        files = {source: text.encode() for source, text in folder.pop("files").items()}
        for source, text in files.items():
            (root / source).write_bytes(text)
        library = Library(lambda root=root: scan(root))
        folder.pop("language", None)
        for expect, asked in folder.items():
            for text in asked:
                given = asked[text] if expect != "insufficient" else []
                sides = [given] if isinstance(given, str) else given
                evidence = [
                    {"side": side, "source": source, "span": (at, at + len(side.encode()))}
                    for side in sides
                    for source, content in files.items()
                    if (at := content.find(side.encode())) >= 0
                ]
                gold = {"id": f"{number} {text}", "question" if name == OWN[0] else "statement": text, "expect": expect}
                yield Case(
                    name, library, gold | {"evidence": evidence, "sources_needed": max(1, len(sides))}, number % FOLDS
                )


def remember_replies(folder):
    """From now on each input to a local model is paid for once, and its reply is kept in this folder."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"replies-{CONVERSION}.db"
    database, lock = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False), threading.Lock()
    database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF")
    database.execute("CREATE TABLE IF NOT EXISTS replies (request PRIMARY KEY, reply)")

    def remembered(function):
        @wraps(function)
        def reply(model, *given):
            request = [function.__name__, model.revision, model.adapter, given]
            key = hashlib.sha256(json.dumps(request).encode()).digest()[:16]
            with lock:
                row = database.execute("SELECT reply FROM replies WHERE request = ?", [key]).fetchone()
            if row:
                return pickle.loads(row[0])
            found = function(model, *given)
            with lock:
                database.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", [key, pickle.dumps(found)])
            return found

        return reply

    for module, names in ((inference, ("rerank", "entail", "embed")), (prompting, ("choose", "extract"))):
        for name in names:
            setattr(module, name, remembered(getattr(module, name)))

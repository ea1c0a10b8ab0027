"""Measures the chat reader with replies that are written apart from it, and served from files on loopback.

    python benchmarks/chat.py FOLDER ask DOCS --questions QUESTIONS.jsonl > out.json

All after FOLDER goes to `canon`. The first run has no replies, so its results fail. It leaves in FOLDER the
instructions, and for each set of sentences a file NAME.txt with them and their items. Have a model that sees nothing
else write NAME.jsonl, one result on each line, under the ids of that file. Then run the same command again. An item
that Canon sends back, or that follows a look-up, is added to the files in the same way.
"""

import hashlib
import json
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.scripted_model import ScriptedModel, error


class Replies:
    def __init__(self, folder):
        self.folder, self.counts, self.lock = folder, Counter(), threading.Lock()

    def __call__(self, request):
        instructions, documents = request.body["messages"][0]["content"], request.turns[0].partition("\n\n")[0]
        (self.folder / f"instructions-{name_of(instructions)}.txt").write_text(instructions, encoding="utf-8")
        asked = self.folder / f"{name_of(documents)}.txt"
        with self.lock:
            ids = [self.id_of(item, documents, asked) for item in request.task["items"]]
            written = {result["id"]: result for result in lines_of(asked.with_suffix(".jsonl"))}
            self.counts.update(
                requests=1,
                characters=len(instructions) + len(request.turns[0]),
                items=len(ids),
                sent_back=sum("rejected" in item for item in request.task["items"]),
                unanswered=sum(number not in written for number in ids),
            )
        if not written.keys() >= set(ids):
            return error("No reply has been written yet.", 400)
        return {"results": [written[number] | {"id": place} for place, number in enumerate(ids, 1)]}

    @staticmethod
    def id_of(item, documents, path):
        """Its place in the file, to which it is added if it is new."""
        known = path.read_text("utf-8").partition("\n\n")[2].splitlines() if path.exists() else []
        lines = [json.dumps(item | {"id": number}, ensure_ascii=False) for number in range(1, len(known) + 2)]
        number = next((number for number, line in enumerate(known, 1) if line == lines[number - 1]), None)
        if number is None:
            path.write_text("\n".join([documents, "", *known, lines[-1], ""]), encoding="utf-8")
        return number or len(lines)


def name_of(text):
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def lines_of(path):
    return list(map(json.loads, path.read_text("utf-8").splitlines())) if path.exists() else []


def main(folder, *arguments):
    (replies := Replies(Path(folder))).folder.mkdir(parents=True, exist_ok=True)
    with ScriptedModel(replies) as model, tempfile.TemporaryDirectory() as scratch:
        flags = *model.flags(), "--db-path", Path(scratch, "runs.duckdb"), "--json"
        code = subprocess.run([sys.executable, "-m", "canon", *arguments, *flags]).returncode
    print(json.dumps(replies.counts), file=sys.stderr)
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)

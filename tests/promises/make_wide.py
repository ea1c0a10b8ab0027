"""Makes `vN/wide`, one record of every kind, when a release freezes a format. It runs on Linux, with the models pulled.

    python -m tests.promises.make_wide /srv/review tests/promises/vN/wide

The runs are made in the first folder, which must be new, and whose name they record. Unfinished runs name their
documents through /proc/self/cwd, because they store an absolute path and have to finish in a copy. The documents are
invented. An earlier fixture was made by this file as it stood in the commit that added that fixture.
"""

import gzip
import hashlib
import io
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path

import duckdb

from tests.flows import OUTSIDE_WORLD, answer, write_flow
from tests.ingest.files import docx, lines, paragraph, pdf
from tests.ingest.pages.drawing import photo, saved
from tests.scripted_model import ScriptedModel, result
from tests.scripted_model import answer as cited

NOTES = {
    "flat.md": "# The flat\n\n## Ending the lease\n\nThe notice period is 30 days. The tenant must return all keys on "
    "termination.\n\n## Rent\n\nThe rent of the flat is 900 EUR.\n\n## Pets\n\nDogs are not allowed in the building.\n",
    "office.txt": "\ufeffOffice notes\r\n\r\nThe café opens at 8 o’clock. The payroll system is supplied by Tarnwick "
    "Software.\r\n\r\nThe parking fee is 40 EUR a month.\r\n",
}
DOCS = NOTES | {
    "shop.pdf": pdf(
        lines("The rent of the shop is 1,400 EUR.", "The shop must be insured against fire."),
        lines("The deposit for the shop is 4,200 EUR."),
    ),
    "annex/services.docx": docx(
        paragraph("Services", "Heading1")
        + paragraph("The boiler is inspected every 12 months.")
        + paragraph("The parking fee is 55 EUR a month.")
    ),
    "equipment.csv": "Item,Warranty\nDishwasher,24 months\nFreezer,36 months\n",
    "suppliers.jsonl": '{"id": "tarnwick", "text": "Tarnwick Software has its head office in Leeds."}\n'
    '{"id": "cleaning", "title": "Cleaning", "text": "The windows are cleaned on Fridays."}\n',
    "scan.pdf": pdf(""),
}
LEASES = {
    "east/lease.txt": "1. The notice period is 30 days.\n\n2. The rent of the flat is 900 EUR.\n",
    "east/amendment-1.txt": "Amendment No. 1\n\nClause 1 is replaced: the notice period is 45 days.\n",
    "north.png": saved(photo(lines("The notice period is 14 days.")), "PNG"),
    "south.txt": "The notice period is 60 days. The rent of the flat is 700 EUR. It is due monthly.\n",
    "west.txt": "The notice period is 90 days. The rent of the flat is 800 EUR.\n",
}
PLAYBOOK = """id,question,answer_type,clause,formula,standard
start,When does the agreement take effect?,date,effective-date,,
term,How long does the agreement remain in force?,duration,expiration-date,,<= 12 months
end,When does it end?,date,,start + term,
law,Which law governs the agreement?,name,governing-law,,England | Wales
advisers,May we share confidential information with our advisers?,yes_no,,,yes
"""
STEPS = """def rates(step):
    rate = step.call("rate", lambda: 1.25, source="external_oracle")
    table = step.artifact("table", f"EUR,{rate}", scope="audit")
    step.artifact("draft", "Not kept.", scope="ephemeral", parents=[table])
    return {"rate": rate, "table": table}


def broken(step):
    raise ValueError("The ledger is closed.")
"""

NOTICE, RENT, ABSENT = "How long is the notice period?", "What is the rent of the flat?", "Who painted the Mona Lisa?"
DEPOSIT, BOILER = "What is the deposit for the shop?", "How often is the boiler inspected?"
PARKING, CAFE = "How much is the parking fee?", "When does the café open?"
DIFFERENCE = "How much higher is the rent of the shop than the rent of the flat?"
TWO_STEPS = "Where is the head office of the company that supplies the payroll system?"
QUESTIONS = (NOTICE, CAFE, ABSENT, PARKING, DIFFERENCE, TWO_STEPS, "How long is the warranty of the freezer?")
STATEMENTS = ("The notice period is 30 days.", "The deposit for the shop is 9,000 EUR.", "The roof is made of slate.")
GOAL = "Summarise termination, the parking fee and the garden"
LEXICAL, LOCAL = ("--reader", "lexical"), ("--reader", "local")
GATE = {"uses": "approval", "with": {"message": "May the review go on?"}}
TOO_COSTLY = {"max_rule_cost": 1}
REFERRAL = TOO_COSTLY | {"escalate_on": ["verification_cost_budget"]}
MOVABLE = "/proc/self/cwd/notes"
PRINTED = ("status", "plan_hash", "trace_hash", "certifiable", "skipped", "pending", "results", "tasks", "review")

labels = {}
"""For each label, the tenant and the run's id."""


def canon(*arguments, exits=0):
    sys.argv = ["canon", *map(str, arguments), "--json"]
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as out:
        try:
            runpy.run_module("canon", run_name="__main__")
        except SystemExit as stop:
            assert exits in (None, stop.code), (arguments, stop.code, out.buffer.getvalue()[:2000])
    return json.loads(out.buffer.getvalue())


def record(label, *arguments, exits=0, tenant="local"):
    labels[label] = tenant, canon(*arguments, "--tenant-id", tenant, exits=exits)["run_id"]
    return labels[label][1]


def kill(label, point, *arguments):
    before = set(Path("runs.duckdb.journals").glob("*.jsonl"))
    done = subprocess.run([sys.executable, "-m", "canon", *arguments], env=os.environ | {"CANON_CRASH_AT": point})
    assert done.returncode == 137, label
    (journal,) = set(Path("runs.duckdb.journals").glob("*.jsonl")) - before
    labels[label] = "local", journal.stem


def write(folder, files):
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content if isinstance(content, bytes) else content.encode())


def in_order(*, policy=None, **tasks):
    """A flow over the notes, in which each task needs the one before it."""
    names = list(tasks)
    needs = [f"{later}:{names[number]}" for number, later in enumerate(names[1:])]
    digest = canon("dataset", "scan", "notes")["dataset_hash"]
    notes = {"dataset_id": "notes", "storage_uri": MOVABLE, "dataset_hash": digest}
    world = OUTSIDE_WORLD if "rates" in tasks else {}
    return write_flow(tasks, policy=policy, dataset=notes, dependencies=needs, **world)


def chat(request):
    def stating(words):
        return cited(request.number(words), words=words)

    asked = request.asked
    if asked == NOTICE:
        return result(stating("30 days"))
    if asked == PARKING:
        return result(stating("40 EUR"), stating("55 EUR"), finding="conflict")
    if asked == RENT or (asked == DEPOSIT and "rejected" not in request.item):
        true = "900 EUR" if asked == RENT else "4,200 EUR"
        return result(cited(request.number(true), words=true.replace("00", "50")))
    if asked == DEPOSIT:
        return result(stating("4,200 EUR"))
    if asked == BOILER:
        return result(finding="unreadable")
    if asked == STATEMENTS[0]:
        return result(cited(request.number(asked), verdict="yes"))
    return result(cited(request.number("4,200 EUR"), verdict="no")) if asked == STATEMENTS[1] else result()


def inquiries(model):
    record("lexical ask", "ask", "docs", *QUESTIONS, *LEXICAL)
    record("lexical check", "check", "docs", *STATEMENTS, *LEXICAL)
    record("lexical each", "ask", "docs", PARKING, "--each", *LEXICAL)
    record("local ask", "ask", "docs", *QUESTIONS, "Are dogs allowed in the building?")
    record("local pdf and word", "ask", "docs", DEPOSIT, BOILER)
    record("local check", "check", "docs", *STATEMENTS)
    record("local hybrid", "ask", "docs", NOTICE, BOILER, "--mode", "hybrid")
    record("chat ask", "ask", "docs", NOTICE, PARKING, DEPOSIT, "Who painted the shop?", *model.flags())
    record("chat rejected claim", "ask", "docs", NOTICE, RENT, *model.flags(), exits=1)
    record("chat failed step", "ask", "docs", BOILER, NOTICE, *model.flags(), exits=1)
    record("chat check", "check", "docs", *STATEMENTS, *model.flags("anthropic"))
    record("second tenant", "ask", "docs", DEPOSIT, *LEXICAL, tenant="branch")


def flows(writer):
    steps = ("--steps", "steps.py")
    record("retrieve", "run", *write_flow({"find": {"uses": "retrieve", "with": {"query": "rent", "top_k": 2}}}))
    record("own step", "run", *in_order(terms=answer(NOTICE), rates={"uses": "rates"}), *steps)
    record("own step failed", "run", *in_order(terms=answer(NOTICE), books={"uses": "broken"}), *steps, exits=1)
    record("dry", "dry-run", write_flow()[0])
    record("unsafe", "unsafe-run", *write_flow({"terms": answer(NOTICE, RENT)}, policy=TOO_COSTLY), exits=1)
    record("over budget", "run", *write_flow({"terms": answer(NOTICE, RENT)}), "--budget", "steps=1", exits=1)
    record("refused by policy", "run", *write_flow(policy={"required_evidence": ["shop.pdf"]}), exits=1)
    record("lexical brief", "run", *write_flow({"brief": {"uses": "pipeline", "with": {"goal": GOAL}}}))
    by_chat = {"uses": "pipeline", "with": {"goal": GOAL, **writer.options()}}
    record("chat brief", "run", *write_flow({"brief": by_chat}, **OUTSIDE_WORLD))


def decisions():
    gated = in_order(first=answer(NOTICE), gate=GATE, second=answer(RENT))
    canon("approve", record("approved", "run", *gated, exits=3), "--by", "Head of Legal", "--note", "Read in full.")
    canon("reject", record("rejected", "run", *gated, exits=3), "--by", "Head of Legal", "--note", "Old.", exits=1)
    canon("approve", record("referred", "run", *write_flow(policy=REFERRAL), exits=3), "--by", "Head of Legal")


def replays():
    write("newer", DOCS | {"shop.pdf": pdf(lines("The deposit for the shop is 5,000 EUR."))})
    for label, original, *form in (
        ("live replay", "lexical check"),
        ("live replay of an approval", "approved"),
        ("recorded replay", "local pdf and word", "--recorded"),
        ("recorded replay of a chat", "chat ask", "--recorded"),
    ):
        record(label, "replay", "--run-id", labels[original][1], *form)
    record("replay against", "replay", "--run-id", labels["local pdf and word"][1], "--against", "newer", exits=2)


def reviews():
    """Every verb and state of a review, over an amendment and an erasure, with a workbook that is still out."""
    write("leases", LEASES)
    write(".", {"questions.csv": f"question,answer_type\n{NOTICE},duration\n{RENT},amount\n"})
    ask = ("ask", "leases", "--questions", "questions.csv", "--each-folder", *LEXICAL)
    first, by = record("reviewed", *ask), ("--by", "Legal")
    for scope in ("east", "north.png", "south.txt", "west.txt"):
        canon("review", "accept", first, "q1", "--scope", scope, *by)
    correct = ("review", "correct", first, "q2", *by, "--scope")
    canon(*correct, "south.txt", "--answer", "700 EUR a month", "--quote", "It is due monthly.", "--note", "Both.")
    canon(*correct, "west.txt", "--status", "insufficient")
    canon("review", "reopen", first, "q1", "--scope", "north.png", *by)
    canon("review", "sign", first, "--by", "Head of Legal")
    write("leases", {"south.txt": LEASES["south.txt"].replace("700", "750")})
    second = record("amended", *ask, "--learn-from", first)
    canon("review", "confirm", second, "q1", "--scope", "south.txt", *by)
    canon("erase", "leases", "west.txt", "--reason", "On request.", "--yes", *by)
    canon("review", "sign", second, "--by", "Head of Legal")
    canon("report", second, "--out", "amended.xlsx")


def playbook():
    """A named review of an archive, with finders, formulas and positions, a renamed file, and a model's memo."""
    examples = Path(__file__).parents[2] / "examples/ndas"
    write("room", {"loose.txt": (examples / "corran-foods.txt").read_bytes().replace(b"Corran", b"Dunmore")})
    with zipfile.ZipFile("room/ndas.zip", "w") as archive:
        for path in sorted(examples.iterdir()):  # With twenty steps, the second run takes over those of the first.
            archive.write(path, path.name)
    write(".", {"questions.csv": PLAYBOOK})
    ask = ("ask", "room", "--questions", "questions.csv", "--each", "--we", "Harbour & Finch", "--name", "NDAs")
    first, by = record("playbook", *ask), ("--by", "Legal", "--scope", "loose.txt")
    canon("review", "correct", first, "term", "--answer", "18 months", "--quote", "lasts for one year", *by)
    canon("review", "accept", first, "end", *by)
    canon("review", "archive", first)
    Path("room/loose.txt").rename("room/dunmore.txt")
    second = record("renamed", *ask)
    with ScriptedModel({"sentences": []}) as model:
        canon("report", second, "--out", "memo.docx", *model.flags())
    canon("review", "sign", second, "--by", "Head of Legal")


def bundles():
    canon("keygen", "--out", "signer")
    Path("bundles").mkdir()
    for label in ("local pdf and word", "chat ask", "lexical brief", "chat brief", "reviewed", "amended", "renamed"):
        for kind, key in (("unsigned", ()), ("signed", ("--key", "signer.key"))):
            canon("export", labels[label][1], "--out", f"bundles/{label.replace(' ', '-')}.{kind}.zip", *key)


def directories(model, writer):
    Path("reason").mkdir()
    problems = (("lexical", DIFFERENCE, LEXICAL), ("local", BOILER, LOCAL), ("chat", DEPOSIT, model.flags()))
    for name, question, flags in problems:
        Path("spec.json").write_text(json.dumps({"description": question, "constraints": {"corpus_path": "docs"}}))
        made = canon("reason", "run", "--spec", "spec.json", *flags)
        Path(made["run_dir"]).rename(f"reason/{name}")
        labels[f"{name} reason run"] = "local", made["stored_run_id"]
    for name, flags in (("lexical", LEXICAL), ("local", LOCAL), ("chat", writer.flags())):
        made = canon("agent", "run", "docs", "--goal", GOAL, "--out", f"agent/{name}", *flags)
        labels[f"{name} agent run"] = "local", made["stored_run_id"]


def unfinished():
    for reader in ("lexical", "local"):
        gated = in_order(first=answer(NOTICE, reader=reader), gate=GATE, second=answer(RENT, reader=reader))
        record(f"{reader} waiting", "run", *gated, exits=3)
        kill(f"{reader} killed", "step_ended:1", "ask", MOVABLE, NOTICE, RENT, PARKING, "--reader", reader)
    record("referred and waiting", "run", *in_order(terms=answer(NOTICE), policy=REFERRAL), exits=3)
    own = in_order(rates={"uses": "rates"}, terms=answer(NOTICE))
    kill("killed after a call", "effect_receipted", "run", *own, "--steps", "steps.py")
    kill("ended and loaded", "run_committed", "ask", MOVABLE, NOTICE, *LEXICAL)
    kill("ended and not loaded", "run_loaded", "ask", MOVABLE, RENT, *LEXICAL)


@contextmanager
def in_a_copy(folder):
    with tempfile.TemporaryDirectory() as copy, chdir(shutil.copytree(folder, copy, dirs_exist_ok=True)):
        yield


def views():
    """Rows as JSON text gives them. Of `events`, the number of each run's rows and their digest."""
    with duckdb.connect("runs.duckdb", read_only=True) as db:
        db.execute("SET TimeZone = 'UTC'")
        found = {}
        for view in ("runs", "results", "citations", "findings", "reviews", "signatures", "events"):
            rows = db.sql(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM {view} ORDER BY ALL").fetchall()
            found[view] = {"columns": db.table(view).columns, "rows": rows}
    events, place = {}, found["events"]["columns"].index("run_id")
    for row in found["events"].pop("rows"):
        events.setdefault(row[place], []).append(row)
    digests = {run: hashlib.sha256(json.dumps(rows).encode()).hexdigest() for run, rows in events.items()}
    found["events"]["digests"] = digests
    return found


def printed(run):
    return {key: run[key] for key in PRINTED}


def describe(label, tenant, run_id):
    """What this release prints of a run, what it prints on finishing it, and what it makes of replaying it."""
    shown = canon("inspect", "run", run_id, "--tenant-id", tenant)
    run = {"label": label, "tenant": tenant, "run_id": run_id, "printed": printed(shown)}
    if Path(f"runs.duckdb.journals/{run_id}.jsonl").exists():
        command = ["approve", "--by", "Head of Legal"] if shown["pending"] else ["resume", "--steps", "steps.py"]
        done = canon(*command, run_id)
        run["finish"] = {"command": command, "printed": printed(done)}
    replayed = canon("replay", "--recorded", "--run-id", run_id, "--tenant-id", tenant, exits=None)
    run["replay"] = {key: replayed.get(key) for key in ("verdict", "trace_hash", "error")}
    return run


def expected():
    found = {"validation": canon("validate", "db"), "views": views()}
    found["runs"] = [describe(label, *place) for label, place in labels.items()]
    kept = ("status", "run_id", "run_status", "plan_hash", "trace_hash", "chain_head", "signature", "documents")
    found["bundles"] = {}
    for bundle in sorted(Path("bundles").iterdir()):
        verified = canon("verify", bundle, *(("--key", "signer.pub") if ".signed" in bundle.name else ()))
        found["bundles"][bundle.name] = {key: verified[key] for key in kept}
    return found


def main(work, out):
    work.mkdir()
    os.environ |= {"CANON_DB_PATH": "runs.duckdb", "CANON_CACHE_DIR": str(work / "cache")}
    with chdir(work), ScriptedModel(chat) as model, ScriptedModel() as writer:
        write("docs", DOCS)
        write("notes", NOTES)
        write(".", {"steps.py": STEPS})
        inquiries(model)
        flows(writer)
        decisions()
        directories(model, writer)
        replays()
        reviews()
        playbook()
        bundles()
        unfinished()
    scraps = (
        "cache",
        "artifacts",
        "newer",
        "leases",
        "room",
        "memo.docx",
        "questions.csv",
        "flow.json",
        "policy.json",
        "signer.key",
        "*.lock",
        "__pycache__",
    )
    shutil.copytree(work, out, ignore=shutil.ignore_patterns(*scraps))
    (out / "spec.json").unlink()
    shutil.rmtree(work)
    os.environ["CANON_CACHE_DIR"] = "cache"
    with in_a_copy(out):
        text = json.dumps(expected(), ensure_ascii=False, indent=1)
    (out / "expected.json").write_text(text + "\n", "utf-8")
    (out / "runs.duckdb.gz").write_bytes(gzip.compress((out / "runs.duckdb").read_bytes(), mtime=0))
    (out / "runs.duckdb").unlink()


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))

"""Made `v2/clients.tar.xz` with Canon 0.2.0, which took two clients' folders of one name for one dataset.

    python -m tests.promises.make_clients /srv/clients tests/promises/v2/clients.tar.xz

The first folder must be new. The documents are invented, and each marker stands in one client's work alone.
"""

import json
import os
import shutil
import sys
import tarfile
from contextlib import chdir
from pathlib import Path

from tests.promises.make_wide import LEXICAL, NOTICE, RENT, canon, write

ALDER = {
    "lease.txt": "The notice period is 30 days. The rent of the flat is 900 EUR. ALDERTEXT ends it after 14 days.\n",
    "letter.txt": "ALDERLETTER grants another 90 days.\n",
}
ZENITH = {"lease.txt": "The notice period is 60 days. The rent of the flat is 700 EUR. ZENITHTEXT pays monthly.\n"}


def reviews():
    runs, by = {}, ("--by", "Legal")

    def ask(label, folder, *more):
        runs[label] = canon("ask", folder, NOTICE, RENT, *LEXICAL, *more)["run_id"]
        return runs[label]

    first = ask("alder", "alder/contracts")
    quote = ("--quote", "ALDERTEXT ends it after 14 days", "--note", "ALDERNOTE")
    canon("review", "correct", first, "q1", "--answer", "14 days", *quote, *by)
    canon("review", "sign", first, *by)
    later = ask("alder again", "alder/contracts")
    canon("review", "correct", later, "q2", "--answer", "950 EUR", "--note", "ALDERLATER", *by)
    canon("review", "sign", later, *by)
    other = ask("zenith", "zenith/contracts")
    canon("review", "accept", other, "q2", "--note", "ZENITHNOTE", *by)
    canon("review", "sign", other, *by)
    runs["zenith replayed"] = canon("replay", "--run-id", other, "--recorded")["run_id"]
    ask("named here", "alder/contracts", "--dataset-id", "both")
    canon("review", "accept", runs["named here"], "q2", *by)
    shutil.copytree("alder/contracts", "copy")
    ask("named there", "copy", "--dataset-id", "both")
    canon("erase", "contracts", "letter.txt", "--reason", "On request.", "--yes", *by)
    for label in ("alder again", "zenith"):
        canon("export", runs[label], "--out", f"{label}.zip")
        canon("report", runs[label], "--out", f"{label}.xlsx")
    for name, files in (("alder", ALDER), ("yew", {"tenancy.txt": ZENITH["lease.txt"]})):
        shutil.rmtree("inbox", ignore_errors=True)
        write("inbox", files)
        inbox = ask(f"{name} in the inbox", "inbox")
        if name == "alder":
            canon("review", "correct", inbox, "q1", "--answer", "ALDERINBOX", *by)
    canon("backup", "backup")
    return runs


def main(work, out):
    work.mkdir()
    os.environ["CANON_CACHE_DIR"] = str(work / "cache")
    with chdir(work):
        write("alder/contracts", ALDER)
        write("zenith/contracts", ZENITH)
        made = {"runs": reviews(), "head": canon("validate", "db")["ledgers"]["local"]["head"]}
        Path("expected.json").write_text(json.dumps(made, indent=1))
        shutil.rmtree("cache", ignore_errors=True)
        with tarfile.open(out, "w:xz") as archive:
            archive.add(".")
    shutil.rmtree(work)


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))

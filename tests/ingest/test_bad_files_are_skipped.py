import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.ingest.dataset import scan
from tests.ingest.files import archive, docx, paragraph, xlsx
from tests.ingest.office_files import compound, doc, eml, msg_storage, ods, odt, pptx, shape, xls

WHOLE = {
    "a.docx": docx(paragraph("Rent is 900.")),
    "a.xlsx": xlsx(A=[["Rent", 900]]),
    "a.pptx": pptx(shape("Rent is 900.")),
    "a.odt": odt("<t:p>Rent is 900.</t:p>"),
    "a.ods": ods("<tb:table><tb:table-row><tb:table-cell><t:p>Rent</t:p></tb:table-cell></tb:table-row></tb:table>"),
    "a.zip": archive({"a.txt": "Rent is 900."}),
    "a.rtf": rb"{\rtf1 Rent is {\b 900}.\par}",
    "a.doc": doc("Rent is 900.\r"),
    "a.xls": xls(lambda workbook: workbook.add_sheet("A").write(0, 0, "Rent")),
    "a.msg": compound(msg_storage({0x1000: "Rent is 900."})),
}
LOCKED_PACKAGE = compound({"EncryptionInfo": b"x", "EncryptedPackage": b"x"})
PASSWORD_RECORD = b"\x2f\0\x06\0\0\0\1\1\1\1"
LOCKED = {
    **dict.fromkeys(("a.docx", "a.xlsx", "a.pptx"), LOCKED_PACKAGE),
    "a.odt": archive({"META-INF/manifest.xml": "<encryption-data/>", "content.xml": "?"}),
    "a.doc": doc("?\r", encrypted=True),
    "a.xls": compound({"Workbook": (WHOLE["a.xls"][512:532] + PASSWORD_RECORD).ljust(4096, b"\0")}),
    "a.eml": b"From: a@example.org\nContent-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIAG",
    "a.msg": compound(msg_storage({0x1A: "IPM.Note.SMIME"})),
}
DEEP = {
    "a.html": "<div>" * 100_000,
    "list.html": "<ul><li>" * 100_000,
    "a.docx": docx("<w:sdt>" * 100_000 + "</w:sdt>" * 100_000),
    "a.pptx": pptx("<grpSp>" * 100_000 + "</grpSp>" * 100_000),
    "a.odt": odt("<t:section>" * 100_000 + "</t:section>" * 100_000),
    "a.rtf": rb"{\rtf1" + b"{" * 100_000 + b"}" * 100_001,
    "a.eml": "".join(f"Content-Type: multipart/mixed; boundary={at}\n\n--{at}\n" for at in range(5000)),
}


def reasons(folder, files):
    return {item.source: item.reason for item in scan(folder({"good.txt": "Fine.", **files})).skipped}


def test_a_file_that_is_cut_short_is_damaged(folder):
    assert reasons(folder, WHOLE) == {}
    cut = {name: content[: min(len(content) // 2, 600)] for name, content in WHOLE.items()} | {"a.eml": "No mail."}
    assert reasons(folder, cut) == dict.fromkeys(cut, "damaged")


def test_a_file_with_a_password_is_encrypted(folder):
    assert reasons(folder, LOCKED) == dict.fromkeys(LOCKED, "encrypted")


def test_a_file_that_nests_too_deeply_is_refused(folder):
    skipped = scan(folder({"good.txt": "Fine.", **DEEP})).skipped
    assert {item.source: (item.reason, "nested" in item.detail) for item in skipped} == dict.fromkeys(
        DEEP, ("too_large", True)
    )


@given(st.sampled_from([*WHOLE, "a.eml"]), st.floats(0, 1), st.binary(min_size=1, max_size=8))
def test_a_damaged_file_never_stops_the_scan(folder, name, place, noise):
    content = WHOLE.get(name) or eml("Hello.", "<p>Hello.", a_rtf=WHOLE["a.rtf"])
    at = int(place * len(content))
    dataset = scan(folder({"good.txt": "Fine.", name: content[:at] + noise + content[at + len(noise) :]}))
    sources = [*dataset.sources, *(item.source for item in dataset.skipped)]
    assert sum(source.partition("#")[0] == name for source in sources) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_a_small_file_that_would_fill_the_memory_is_refused(folder):
    rows = '<tb:table-row tb:number-rows-repeated="1000000"><tb:table-cell tb:number-columns-repeated="1000">'
    bombs = {
        "a.docx": docx("<w:p/>" * 10_000_000),
        "a.pptx": pptx("<sp/>" * 10_000_000),
        "a.odt": odt(f"<tb:table>{rows}<t:p>x</t:p></tb:table-cell></tb:table-row></tb:table>"),
        "a.ods": ods(f"<tb:table>{rows}<t:p>x</t:p></tb:table-cell></tb:table-row></tb:table>"),
        "a.xlsx": xlsx(
            A=[], then=lambda sheet, _: (sheet.write_row(0, 0, range(3000)), sheet.write_column(0, 0, range(3000)))
        ),
        "a.csv": "," * 100_000 + "\nx" * 100_000,
        "a.html": "<br>" * 5_000_000,
        "a.rtf": b"{\\rtf1 " + b"{}" * 5_000_000 + b"}",
        "a.eml": "Content-Type: multipart/mixed; boundary=b\n\n" + "--b\n\nx\n" * 1_000_000,
    }
    folder({"good.txt": "Fine.", **bombs})
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))\n"
        "from canon.ingest.dataset import scan\n"
        "for item in scan('docs').skipped: print(item.source, item.reason)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [f"{name} too_large" for name in sorted(bombs)]

import base64
import io
import struct
import subprocess
import sys
import zipfile

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from canon.core.errors import CanonError
from canon.ingest import cache
from canon.ingest.dataset import scan
from canon.ingest.selection import Selection
from tests.ingest.files import archive, docx, line, paragraph, pdf, xlsx
from tests.ingest.office_files import compound, eml, msg_storage, signed

LEASE = pdf(line("The rent is 900 euros."))
ROOM = archive(
    {
        "Leases/north.pdf": LEASE,
        "Leases/drafts/old.txt": "The rent is 800 euros.",
        "Staff/policy.zip": archive({"leave.md": "Leave is 25 days."}),
        "__MACOSX/._north.pdf": "x",
        "Staff/": "",
    }
)


def portfolio(**files):
    document = pypdfium2.PdfDocument(pdf(line("Closing set")))
    for name, content in files.items():
        document.new_attachment(name.replace("_", ".")).set_data(content)
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def texts_of(dataset):
    return {source: dataset.document(source).passages[-1].text for source in dataset.sources}


def test_each_member_of_an_archive_is_a_document_with_its_own_original(folder):
    dataset = scan(folder({"room.zip": ROOM}))
    cache.clear()
    assert texts_of(dataset) == {
        "room.zip#Leases/drafts/old.txt": "The rent is 800 euros.",
        "room.zip#Leases/north.pdf": "The rent is 900 euros.",
        "room.zip#Staff/policy.zip#leave.md": "Leave is 25 days.",
    }
    assert dataset.skipped == ()
    assert dataset.original(dataset.document("room.zip#Leases/north.pdf")) == LEASE


def test_an_archive_counts_as_a_folder_in_scopes_and_globs(folder):
    docs = folder({"room.zip": ROOM, "other.zip": archive({"a.txt": "Other."})})
    dataset, only_pdf = scan(docs), scan(docs, Selection(include=("*.pdf",)))
    assert only_pdf.sources == dataset.matching("*.pdf") == ("room.zip#Leases/north.pdf",)
    assert len(dataset.matching("room.zip")) == 3
    assert dataset.matching("room.zip#Leases") == dataset.matching("Leases/") == dataset.sources[1:3]
    without_drafts = scan(docs, Selection(exclude=("drafts/",)))
    assert set(dataset.sources) - set(without_drafts.sources) == {"room.zip#Leases/drafts/old.txt"}
    assert len({dataset.hash, only_pdf.hash, without_drafts.hash}) == 3


def test_a_member_that_changed_on_disk_is_not_cited(folder):
    dataset = scan(folder({"room.zip": archive({"a.txt": "Rent is 900."})}))
    document = dataset.document("room.zip#a.txt")
    for content in (archive({"a.txt": "Rent is 950."}), archive({"b.txt": "Gone."}), b"No archive."):
        folder({"room.zip": content})
        with pytest.raises(CanonError) as raised:
            dataset.original(document)
        assert raised.value.code == "source_changed"


def test_a_bad_member_is_named_and_the_others_are_read(folder):
    members = {"good.txt": "Fine.", "locked.txt": "Secret.", "cut.pdf": LEASE[:60], "in.zip": b"PK", "a.exe": "MZ"}
    content = bytearray(archive(members))
    content[content.rindex(b"locked.txt") - 38] |= 1
    dataset = scan(folder({"room.zip": bytes(content), "empty.zip": archive({}), "cut.zip": ROOM[:100]}))
    assert dataset.sources == ("room.zip#good.txt",)
    assert {item.source: item.reason for item in dataset.skipped} == {
        "cut.zip": "damaged",
        "empty.zip": "no_text",
        "room.zip#a.exe": "unsupported",
        "room.zip#cut.pdf": "damaged",
        "room.zip#in.zip": "damaged",
        "room.zip#locked.txt": "encrypted",
    }


@given(st.lists(st.lists(st.sampled_from(["..", "/", "\\", "C:", "a", "\n", "\x1b", "é"])), min_size=1, max_size=4))
@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_no_name_leads_outside_and_no_member_hides_another(folder, names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as room:
        for number, name in enumerate(names):
            room.writestr("".join(name).replace("..", "/../") + "/a.txt", f"Number {number}.")
    found = texts_of(scan(folder({"room.zip": buffer.getvalue()})))
    assert sorted(found.values()) == [f"Number {number}." for number in range(len(names))]
    for source in found:
        assert source.isprintable() and not {"", "..", "C:"} & set(source.removeprefix("room.zip#").split("/"))


def test_a_mailbox_gives_each_message(folder):
    first = eml("Hello.\nFrom what I hear, it is late.\n>From now on, call.")
    box = b"".join(b"From - Mon Mar  3 09:00:00 2025\n" + one + b"\n" for one in (first, eml("Yes.", a_zip=ROOM)))
    dataset = scan(folder({"box.mbox": box, "windows.mbox": box.replace(b"\n", b"\r\n")}))
    for name in ("box.mbox", "windows.mbox"):
        assert [one.text for one in dataset.document(f"{name}#00001.eml").passages[1:]] == [
            *("Hello.", "From what I hear, it is late.", "From now on, call."),
        ]
        assert f"{name}#00002.eml#attachment 1.zip#Leases/north.pdf" in dataset.matching(name)
    assert dataset.warnings == dataset.skipped == ()
    exported = scan(folder({"Inbox.mbox/mbox": box, "Sent": box}, "exported"))
    assert "Inbox.mbox/mbox#00001.eml" in exported.sources
    assert "it is a mailbox" in exported.warnings[0]


def test_the_files_of_a_portfolio_or_of_a_page_are_documents(folder):
    clip = "/Annots [<< /Subtype /FileAttachment /Rect [9 9 30 30] /FS << /F (note.txt) /EF << /F 7 0 R >> >> >>]"
    note = "<< /Type /EmbeddedFile /Length 8 >>\nstream\nCall me.\nendstream"
    files = {
        "set.pdf": portfolio(lease_pdf=LEASE),
        "letter.pdf": pdf(line("See the note."), each_page=clip, more=[note]),
        "a.eml": eml("Here.", set_pdf=portfolio(lease_pdf=LEASE)),
        "set": portfolio(lease_pdf=LEASE),
    }
    dataset = scan(folder(files))
    assert {source: text for source, text in texts_of(dataset).items() if "#" in source} == {
        "a.eml#attachment 1.pdf#lease.pdf": "The rent is 900 euros.",
        "letter.pdf#note.txt": "Call me.",
        "set.pdf#lease.pdf": "The rent is 900 euros.",
    }
    assert dataset.warnings == ("set: the files within it were not read; give it the suffix .pdf.",)


def test_the_objects_that_word_shows_are_documents(folder):
    def shown(key, properties=""):
        return f'<w:r><w:rPr>{properties}</w:rPr><w:object><w:OLEObject r:id="{key}"/></w:object></w:r>'

    path = b"C:\\note.txt\0"
    packed = bytes(6) + b"note\0" + path + struct.pack("<4xI", len(path)) + path + struct.pack("<I", 8) + b"Call me."
    linked = {
        "package1": ("1.xlsx", xlsx(Fees=[["Setup", 250]])),
        "oleObject2": ("2.bin", compound({"CONTENTS": LEASE})),
        "oleObject3": ("3.bin", compound({"\x01Ole10Native": packed})),
        "package4": ("4.docx", docx(paragraph("Hidden."))),
    }
    body = paragraph("Order") + paragraph("".join(shown(key, "<w:vanish/>" * ("4" in key)) for key in linked))
    assert texts_of(scan(folder({"a.docx": docx(body, linked=linked)}))) == {
        "a.docx": "Order",
        "a.docx#embedded 1.xlsx": "Setup | 250",
        "a.docx#embedded 2.pdf": "The rent is 900 euros.",
        "a.docx#embedded 3.txt": "Call me.",
    }


def test_what_a_signature_encloses_is_read(folder):
    sealed = signed(eml("We accept.", terms_txt=b"Handover is in July."))
    head = b"Subject: Offer\nContent-Type: application/pkcs7-mime\nContent-Transfer-Encoding: base64\n\n"
    files = {
        "a.eml": head + base64.encodebytes(sealed),
        "a.msg": compound(msg_storage({0x1A: "IPM.Note.SMIME"}, attachments=[("smime.p7m", sealed)])),
        "lease.pdf.p7m": signed(LEASE),
    }
    assert texts_of(scan(folder(files))) == {
        **dict.fromkeys(("a.eml", "a.msg"), "Handover is in July."),
        "lease.pdf.p7m#signed.pdf": "The rent is 900 euros.",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")
def test_a_container_past_a_limit_is_refused(folder, monkeypatch):
    monkeypatch.setenv("CANON_MAX_DOCUMENT_BYTES", "2000000")
    monkeypatch.setenv("CANON_MAX_MEMBERS", "500")
    deep = wide = archive({"a.txt": "x" * 1000})
    for _ in range(25):
        deep = archive({"a.zip": deep})
    for _ in range(8):
        wide = archive({f"{number}.zip": wide for number in range(4)})
    lying = bytearray(archive({"a.txt": bytes(50_000_000)}))
    struct.pack_into("<I", lying, lying.rindex(b"PK\x01\x02") + 24, 10)
    bombs = {
        "deep.zip": deep,
        "large.zip": archive({f"{number}.txt": "x" * 1_000_000 for number in range(3)}),
        "lying.zip": bytes(lying),
        "many.mbox": "From - Mon Mar  3 09:00:00 2025\n" * 501,
        "many.zip": archive({f"{number}.txt": "" for number in range(501)}),
        "set.pdf": portfolio(a_txt=bytes(3_000_000)),
        "wide.zip": wide,
    }
    folder({"good.txt": "Fine.", **bombs})
    program = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))\n"
        "from canon.ingest.dataset import scan\n"
        "for item in scan('docs').skipped: print(item.source.partition('#')[0], item.reason)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [f"{name} {'damaged' if 'lying' in name else 'too_large'}" for name in bombs]

"""Small PPTX, ODT, DOC, XLS and mail files, written from scratch."""

import io
import struct
from datetime import datetime
from email.message import EmailMessage

import xlwt
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from tests.ingest.files import LINKS, archive, relationships

_ODF = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {"o": "office", "t": "text", "s": "style", "tb": "table"}.items()
)
_END, _FREE = 0xFFFFFFFE, 0xFFFFFFFF


def shape(*paragraphs, role="", top=0, left=0):
    placeholder = f'<ph type="{role}"/>' if role else ""
    body = "".join(f"<p>{text if text.startswith('<') else f'<r><t>{text}</t></r>'}</p>" for text in paragraphs)
    place = f'<spPr><xfrm><off x="{left}" y="{top}"/><ext cx="10" cy="10"/></xfrm></spPr>'
    return f"<sp><nvSpPr><nvPr>{placeholder}</nvPr></nvSpPr>{place}<txBody>{body}</txBody></sp>"


def pptx(*slides, hidden=(), notes=""):
    """Each slide is its shapes. `notes` are those of the first."""
    numbers = range(1, len(slides) + 1)
    listed = "".join(f'<sldId r:id="slide{number}"/>' for number in numbers)
    parts = {
        "ppt/presentation.xml": f"<presentation {LINKS}><sldIdLst>{listed}</sldIdLst>"
        '<sldSz cx="900" cy="600"/></presentation>',
        "ppt/_rels/presentation.xml.rels": relationships({f"slide{number}": f"{number}.xml" for number in numbers}),
        "ppt/_rels/1.xml.rels": relationships({"notesSlide": "notes.xml"}),
        "ppt/notes.xml": f"<notes>{shape(notes, role='body')}</notes>",
    }
    for number, shapes in enumerate(slides, 1):
        parts[f"ppt/{number}.xml"] = (
            f'<sld show="{int(number not in hidden)}"><cSld><spTree>{shapes}</spTree></cSld></sld>'
        )
    return archive(parts)


def odt(body, header="", lists="", **styles):
    """`styles` gives the text properties of each."""
    named = "".join(
        f'<s:style s:name="{name}" s:family="text"><s:text-properties {xml}/></s:style>' for name, xml in styles.items()
    )
    inner = f"<o:automatic-styles>{named}{lists}</o:automatic-styles><o:body><o:text>{body}</o:text></o:body>"
    page = f"<o:master-styles><s:master-page><s:header>{header}</s:header></s:master-page></o:master-styles>"
    return archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": f'<o:document-content {_ODF} xmlns:dc="http://purl.org/dc/elements/1.1/">{inner}</o:document-content>',
            "styles.xml": f"<o:document-styles {_ODF}>{page}</o:document-styles>",
        }
    )


def ods(tables, styles=""):
    body = f"<o:automatic-styles>{styles}</o:automatic-styles><o:body><o:spreadsheet>{tables}</o:spreadsheet></o:body>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return archive({"mimetype": kind, "content.xml": f"<o:document-content {_ODF}>{body}</o:document-content>"})


def signed(content):
    """Within a CMS signature."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Notary")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2025, 1, 1), datetime(2035, 1, 1))
    signer = pkcs7.PKCS7SignatureBuilder(content).add_signer(builder.sign(key, SHA256()), key, SHA256())
    return signer.sign(Encoding.DER, [pkcs7.PKCS7Options.Binary])


def doc(*runs, header="", encrypted=False, depths=(), shaded=None):
    """Word 97. Each run is a text, or a text and the number of a character property that is on (or white).

    With `depths`, each run is a paragraph of a list that counts `1.`, `1.1`, or at -1 is outside it.
    `shaded` is the number of one of those paragraphs that has shading.
    """
    runs = [(run, 0) if isinstance(run, str) else run for run in runs]
    body = "".join(text for text, _ in runs)
    main = bytearray(1536) + (body + header).encode("cp1252")
    struct.pack_into("<HH6xH", main, 0, 0xA5EC, 0xC1, 0x0200 | 0x0100 * encrypted)
    for at, count in {0x20: 14, 0x3E: 22, 0x98: 93}.items():
        struct.pack_into("<H", main, at, count)
    struct.pack_into("<III", main, 0x4C, len(body), 0, len(header))
    start = 1536
    for number, (text, sprm) in enumerate(runs):
        struct.pack_into("<II", main, 1024 + 4 * number, start, start := start + len(text))
        struct.pack_into("<BHB", main, 1024 + 500 - 4 * number, 3, sprm, 8 if sprm == 0x2A42 else 1)
        main[1024 + 4 * len(runs) + 4 + number] = (250 - 2 * number) * bool(sprm)
    main[1535] = len(runs)
    tables = {
        1: struct.pack("<3H14x", 18, 0, 10),
        12: struct.pack("<3I", 1536, start, 2),
        33: struct.pack("<BIII2xI2x", 2, 16, 0, len(body + header), 2**30 + 2 * 1536),
    }
    if depths:
        tables |= _doc_list(main, depths, shaded)
    stream = b""
    for number, table in tables.items():
        struct.pack_into("<II", main, 0x9A + 8 * number, len(stream), len(table))
        stream += table
    return compound({"WordDocument": bytes(main), "1Table": stream})


def _doc_list(main, depths, shaded):
    """Adds a page of paragraph properties to the main stream, and gives the tables that go with it."""
    page = bytearray(main[1024 : 1028 + 4 * len(depths)]).ljust(511, b"\0") + bytes([len(depths)])
    for number, depth in enumerate(depths):
        struct.pack_into("<B2xHHHb", page, 490 - 10 * number, 5, 0x460B, depth >= 0, 0x260A, depth)
        if number == shaded:
            struct.pack_into("<HH", page, 493 - 10 * number, 0x442D, 0x0420)
        page[4 + 4 * len(depths) + 13 * number] = 245 - 5 * number
    main += bytes(-len(main) % 512) + page
    patterns = ["\0.", *["\0.\1"] * 8]
    levels = b"".join(struct.pack("<I24xH", 1, len(text)) + text.encode("utf-16-le") for text in patterns)
    index = struct.pack("<3I", 1536, len(main), len(main) // 512 - 1)
    return {13: index, 73: struct.pack("<HI24x", 1, 7) + levels, 74: struct.pack("<II16x", 1, 7)}


def xls(fill):
    """`fill` gets the workbook."""
    fill(workbook := xlwt.Workbook())
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


def eml(text, html=None, **attachments):
    message = EmailMessage()
    headers = {"From": "Zoë Hart <zoe@example.org>", "To": "al@example.org", "Date": "Mon, 3 Mar 2025 09:00 +0100"}
    for name, value in {**headers, "Subject": "Lease"}.items():
        message[name] = value
    message.set_content(text, charset="latin-1")
    if html:
        message.add_alternative(html, "html")
    for name, content in attachments.items():
        message.add_attachment(content, "application", "octet-stream", filename=name.replace("_", "."))
    return message.as_bytes()


def msg_storage(values, header=32, attachments=()):
    """`values` are properties by id, with a bytearray for text in a code page.

    An attachment is a name, and bytes or the storage of a message.
    """
    storage, listed = {}, bytes(header)
    for key, value in values.items():
        kind = {str: 0x1F, bytearray: 0x1E, bytes: 0x102, int: 0x40}[type(value)]
        if kind != 0x40:
            storage[f"__substg1.0_{key:04X}{kind:04X}"] = value.encode("utf-16-le") if kind == 0x1F else bytes(value)
        listed += struct.pack("<HHIQ", kind, key, 6, value if kind == 0x40 else len(value))
    for number, (name, content) in enumerate(attachments):
        is_file = isinstance(content, bytes)
        inner = msg_storage({0x3707: name, **({0x3701: content} if is_file else {})}, header=8)
        storage[f"__attach_version1.0_#{number:08}"] = inner | ({} if is_file else {"__substg1.0_3701000D": content})
    return storage | {"__properties_version1.0": listed}


def compound(root):
    """An OLE file ([MS-CFB]) of up to 60 KB, from bytes and dictionaries by name."""
    big, small, entries = _Sectors(512), _Sectors(64), [None]

    def children(storage):
        following = _FREE
        for name in sorted(storage, key=lambda name: (len(name), name.upper()), reverse=True):
            if isinstance(content := storage[name], dict):
                entries.append(_entry(name, 1, following, children(content), 0, 0))
            else:
                start = (small if len(content) < 4096 else big).add(content)
                entries.append(_entry(name, 2, following, _FREE, start, len(content)))
            following = len(entries) - 1
        return following

    entries[0] = _entry("Root Entry", 5, _FREE, children(root), big.add(small.content), len(small.content))
    index, directory = big.add(small.table()), big.add(b"".join(entries))
    own = len(big.chain)
    big.chain.append(0xFFFFFFFD)
    header = struct.pack(
        "<8s16x5H10x2I4x6I", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 62, 3, 0xFFFE, 9, 6, 1, directory, 4096, index,
        len(small.table()) // 512, _END, 0, own,
    )  # fmt: skip
    return header.ljust(512, b"\xff") + big.content + big.table()


def _entry(name, kind, sibling, child, start, size):
    return struct.pack(
        "<64sHBB3I36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _FREE, sibling, child, start, size
    )


class _Sectors:
    def __init__(self, size):
        self.size, self.content, self.chain = size, b"", []

    def add(self, content):
        start, count = len(self.chain), -(-len(content) // self.size)
        self.content += content.ljust(count * self.size, b"\0")
        self.chain += [*range(start + 1, start + count), _END][:count]
        return start if count else _END

    def table(self):
        return struct.pack(f"<{len(self.chain)}I", *self.chain) + b"\xff" * (-4 * len(self.chain) % 512)

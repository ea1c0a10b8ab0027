"""The parts of a MIME message, for mail and for web pages that are saved in one file."""

import codecs
import re
from email import message_from_bytes, policy
from email.message import EmailMessage

import webencodings

from canon.ingest.formats.text import BOM, decoded
from canon.ingest.layout import Layout
from canon.ingest.skipped import SkipError, SkipReason, check_size

ENCRYPTED = "it is encrypted; save its text and attachments from a mail program"
_BOUNDARY = re.compile(rb'boundary="?([^\s";]+)', re.IGNORECASE)
_DASHED_LINE = re.compile(rb"\n--(\S+)")
_BINARY_PART = re.compile(rb"Content-Transfer-Encoding:\s*binary", re.IGNORECASE)
_LINE_END = re.compile(rb"(?<![ \t])[ \t]++(?:\r\n?|\n)|\r\n?")
"""With any padding that a gateway added before it (RFC 2045, 6.7), which Python's decoders do not expect."""
_BYTES_A_PART = 20_000


def message(content: bytes) -> EmailMessage:
    """A message that was saved in UTF-16 no longer has the encodings that its plain parts declare."""
    if is_utf16 := b"\0" in content[:4]:
        content = decoded(content).text.encode()
    if not _BINARY_PART.search(content):
        content = _LINE_END.sub(b"\n", content)
    boundaries = set(_BOUNDARY.findall(content))
    check_size(sum(line[1] in boundaries for line in _DASHED_LINE.finditer(content)) * _BYTES_A_PART)
    found = message_from_bytes(content.removeprefix(codecs.BOM_UTF8).lstrip(), policy=policy.default)
    for part in found.walk() if is_utf16 else ():
        is_plain = str(part["Content-Transfer-Encoding"]).lower() not in ("base64", "quoted-printable")
        if is_plain and part.get_content_maintype() == "text":
            part.set_param("charset", "utf-8")
    return found


def payload(part: EmailMessage) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def decode_text(content: bytes, charset: str | None) -> Layout:
    """A label means what it does to a browser, so `gb2312` takes in GBK."""
    known = webencodings.lookup(charset or "")
    try:
        codec = known.codec_info if known and known.name != "replacement" else codecs.lookup(charset or "ascii")
        text = content.decode("ascii" if "ascii" in (charset or "") else codec.name)
    except (LookupError, UnicodeError):  # The label is missing or wrong.
        layout = decoded(content)
        return Layout(layout.text.removeprefix(BOM), [], notes=layout.notes)
    return Layout(text.removeprefix(BOM), [])


def signed_content(signature: bytes) -> bytes:
    """What a CMS signature (RFC 5652) encloses. The signature itself is not checked."""
    from asn1crypto import cms, pem

    found = cms.ContentInfo.load(pem.unarmor(signature)[2] if pem.detect(signature) else signature)
    if found["content_type"].native != "signed_data":
        raise SkipError(SkipReason.ENCRYPTED, ENCRYPTED)
    return bytes(found["content"]["encap_content_info"]["content"].native or b"")

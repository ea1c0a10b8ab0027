"""E-mail: who wrote to whom and when, the message, and each attachment under its name."""

import codecs
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from email import errors, message_from_bytes, policy
from email.message import EmailMessage

from canon.ingest.extraction import format_of, layout_of
from canon.ingest.formats import html, outlook, text
from canon.ingest.layout import Layout, Part, compose, joined
from canon.ingest.package import OLE
from canon.ingest.skipped import SkipError, SkipReason, check_depth, check_size, parsing
from canon.record.documents import BlockKind

_FIELDS = ("From", "To", "Cc", "Date", "Subject")
_MAX_DEPTH = 20
"""Of messages attached to messages."""
_BOUNDARY = re.compile(rb'boundary="?([^\s";]+)', re.IGNORECASE)
_DASHED_LINE = re.compile(rb"\n--(\S+)")
_BYTES_A_PART = 20_000
_LOGO_BYTES = 50_000
_CUT_SHORT = (errors.StartBoundaryNotFoundDefect, errors.CloseBoundaryNotFoundDefect)


def read(content: bytes) -> Layout:
    return _layout(_parsed(content), 1)


def _parsed(content: bytes) -> EmailMessage:
    if content.startswith(OLE):
        return outlook.as_email(content)
    boundaries = set(_BOUNDARY.findall(content))
    check_size(sum(line[1] in boundaries for line in _DASHED_LINE.finditer(content)) * _BYTES_A_PART)
    message = message_from_bytes(content.removeprefix(codecs.BOM_UTF8).lstrip(), policy=policy.default)
    if not any(name in message for name in (*_FIELDS, "Content-Type")):
        raise ValueError("it has no mail headers")
    return message


def _layout(message: EmailMessage, depth: int) -> Layout:
    check_depth(depth, _MAX_DEPTH)
    if message.get_content_subtype() in ("encrypted", "pkcs7-mime", "x-pkcs7-mime"):
        raise SkipError(
            SkipReason.ENCRYPTED, "it is encrypted or sealed; save its text and attachments from a mail program"
        )
    fields = {name: " ".join(str(message[name] or "").split()) for name in _FIELDS}
    if sent := getattr(message["Date"], "datetime", None):
        fields["Date"] = f"{sent.day} {sent:%B %Y, %H:%M %z}".strip()
    pieces = [compose([Part(BlockKind.ROW, " | ".join(f"{name}: {value}" for name, value in fields.items() if value))])]
    number = size = 0
    for part in _shown(message):
        if part.get_content_maintype() == "text" and not (part.get_filename() or part.is_attachment()):
            pieces.append(_body(part))
        elif not part.get_content_subtype().endswith("-signature"):
            pieces += _attachment(part, number := number + 1, depth)
        check_size(size := size + len(pieces[-1].text))
    layout = joined(pieces)
    layout.title = fields["Subject"]
    if any(isinstance(defect, _CUT_SHORT) for part in message.walk() for defect in part.defects):
        layout.notes.append("the message is cut short, so its end may be missing")
    return layout


def _shown(part: EmailMessage) -> Iterator[EmailMessage]:
    """Of alternatives, a mail program shows the richest, and only HTML says what is struck out."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = [list(_shown(child)) for child in part.iter_parts() if isinstance(child, EmailMessage)]
    if part.get_content_subtype() == "alternative" and children:
        children = [max(children, key=lambda parts: any(one.get_content_subtype() == "html" for one in parts))]
    for parts in children:
        yield from parts


def _body(part: EmailMessage) -> Layout:
    content, kind = _content(part), part.get_content_subtype()
    if kind == "rtf":
        return layout_of(content, "rtf")
    if charset := part.get_content_charset():
        with suppress(LookupError, UnicodeError):
            content = codecs.BOM_UTF8 + content.decode(charset).encode()
    layout = html.read(content) if kind == "html" else text.read(content.removeprefix(codecs.BOM_UTF8))
    layout.notes = [f"in the message's body, {note}" for note in layout.notes]
    return layout


def _attachment(part: EmailMessage, number: int, depth: int) -> list[Layout]:
    """Warnings give its number, as its name is text of the message."""
    name = " ".join((part.get_filename() or "").split())
    kind = format_of(name if "." in name else f"file{mimetypes.guess_extension(part.get_content_type()) or '.bin'}")
    content = _content(part)
    if part.get_content_maintype() == "image" and part["Content-ID"] and len(content) < _LOGO_BYTES:
        return [Layout("", [], notes=[f"attachment {number}, a small picture within the message, was not read"])]
    try:
        with parsing(kind or "mail"):
            if part.get_content_type() == "message/rfc822":
                layout = _layout(part.get_content(), depth + 1)
            elif kind == "mail":
                layout = _layout(_parsed(content), depth + 1)
            elif kind and kind != "jsonl":
                layout = layout_of(content, kind)
            else:
                raise SkipError(SkipReason.UNSUPPORTED, "Canon does not read its format")
        layout.notes = [f"in attachment {number}, {note}" for note in layout.notes]
    except SkipError as error:
        layout = Layout("", [], notes=[f"attachment {number} was not read: {error.message}"])
    title = f"Attachment {number}: {name}" if name else f"Attachment {number}"
    level = depth - _MAX_DEPTH - 1  # Negative, so that it encloses the attachment's own headings.
    return [compose([Part(BlockKind.HEADING, title, level)]), layout]


def _content(part: EmailMessage) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""

"""E-mail: who wrote to whom and when, the message, and each attachment under its name."""

import mimetypes
import re
from collections.abc import Iterator
from email import errors, policy
from email.message import EmailMessage
from pathlib import PurePosixPath
from typing import NamedTuple

from canon.ingest.file_types import ARCHIVES, OLE, format_of
from canon.ingest.formats import html, mime, outlook, text
from canon.ingest.layout import Layout, Part, ReadInner, compose, concatenate
from canon.ingest.skipped import MAX_NESTED_FILES, SkipError, SkipReason, check_depth, check_size
from canon.record.documents import BlockKind

_FIELDS = ("From", "To", "Cc", "Date", "Subject")
_LOGO_BYTES = 50_000
_CUT_SHORT = (errors.StartBoundaryNotFoundDefect, errors.CloseBoundaryNotFoundDefect)
_AS_IT_CAME = policy.default.clone(refold_source="none")


class Attachment(NamedTuple):
    number: int
    """Warnings and sources give this, as its name is text of the message."""
    name: str
    suffix: str
    content: bytes
    is_logo: bool


def read(content: bytes, read_inner: ReadInner) -> Layout:
    message = parsed(content)
    fields = {name: _field(message, name) for name in _FIELDS}
    if sent := getattr(message["Date"], "datetime", None):
        fields["Date"] = f"{sent.day} {sent:%B %Y, %H:%M %z}".strip()
    pieces = [compose([Part(BlockKind.ROW, " | ".join(f"{name}: {value}" for name, value in fields.items() if value))])]
    size = 0
    for part in contents(message):
        pieces += _attachment(part, read_inner) if isinstance(part, Attachment) else [_body(part, read_inner)]
        check_size(size := size + len(pieces[-1].text))
    layout = concatenate(pieces)
    layout.title = fields["Subject"]
    if any(isinstance(defect, _CUT_SHORT) for part in message.walk() for defect in part.defects):
        layout.notes.append("the message is cut short, so its end may be missing")
    return layout


def parsed(content: bytes) -> EmailMessage:
    if content.startswith(OLE):
        return outlook.as_email(content)
    message = mime.message(content)
    if not any(name in message for name in (*_FIELDS, "Content-Type")):
        raise ValueError("it has no mail headers")
    return message


def contents(message: EmailMessage) -> Iterator[EmailMessage | Attachment]:
    """The parts of its body, and its attachments."""
    number = 0
    for part in _shown(message):
        name, kind = " ".join((part.get_filename() or "").split()), part.get_content_type()
        if kind.startswith("text/") and not (name or part.is_attachment()):
            yield part
        elif kind == "message/rfc822":
            content = part.get_content().as_bytes(policy=_AS_IT_CAME)
            yield Attachment(number := number + 1, name, ".eml", content, is_logo=False)
        elif not kind.endswith("-signature"):
            suffix = PurePosixPath(name).suffix.lower() or mimetypes.guess_extension(kind) or ".bin"
            content = mime.payload(part)
            is_logo = kind.startswith("image/") and "Content-ID" in part and len(content) < _LOGO_BYTES
            yield Attachment(number := number + 1, name, suffix, content, is_logo)


def _field(message: EmailMessage, name: str) -> str:
    """Older programs write a header's bytes as they are, in the encoding of the body."""
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    if "\ufffd" in (value := str(message[name] or "")) and re.search("[\udc80-\udcff]", raw):
        value = mime.decode_text(
            raw.encode(errors="surrogateescape"), next(filter(None, message.get_charsets()), None)
        ).text
    return " ".join(value.split())


def _shown(part: EmailMessage, seals: int = 0) -> Iterator[EmailMessage]:
    """Of alternatives, a mail program shows the richest, and only HTML says what is struck out."""
    kind, name = part.get_content_subtype(), (part.get_filename() or "smime.p7m").lower()
    if kind == "encrypted" or (name == "smime.p7m" and part.get_param("smime-type") == "enveloped-data"):
        raise SkipError(SkipReason.ENCRYPTED, mime.ENCRYPTED)
    if name == "smime.p7m" and (kind.endswith("pkcs7-mime") or part.get_filename()):
        check_depth(seals, MAX_NESTED_FILES)
        yield from _shown(mime.message(mime.signed_content(mime.payload(part))), seals + 1)
    elif part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
    else:
        children = [list(_shown(child, seals)) for child in part.iter_parts() if isinstance(child, EmailMessage)]
        if kind == "alternative" and children:
            children = [max(children, key=lambda parts: any(one.get_content_subtype() == "html" for one in parts))]
        for parts in children:
            yield from parts


def _body(part: EmailMessage, read_inner: ReadInner) -> Layout:
    if part.get_content_subtype() == "rtf":
        return read_inner(mime.payload(part), "rtf")
    layout = mime.decode_text(mime.payload(part), part.get_content_charset())
    if part.get_content_subtype() == "html":
        layout = html.of_text(layout.text, layout.notes)
    else:
        layout.regions = text.regions(layout.text)
    layout.notes = [f"in the message's body, {note}" for note in layout.notes]
    return layout


def _attachment(attachment: Attachment, read_inner: ReadInner) -> list[Layout]:
    number, name, suffix, content, is_logo = attachment
    if is_logo:
        return [Layout("", [], notes=[f"attachment {number}, a small picture within the message, was not read"])]
    try:
        if (kind := format_of(suffix)) is None or kind == "jsonl":
            raise SkipError(SkipReason.UNSUPPORTED, "Canon does not read its format")
        layout = Layout("", []) if kind in ARCHIVES else read_inner(content, kind)
        layout.notes = [f"in attachment {number}, {note}" for note in layout.notes]
    except SkipError as error:
        layout = Layout("", [], notes=[f"attachment {number} was not read: {error.message}"])
    title = f"Attachment {number}: {name}" if name else f"Attachment {number}"
    # The levels of attachments are negative, so that each encloses the headings and attachments within it.
    layout.regions = [region._replace(level=region.level + (region.level < 0)) for region in layout.regions]
    return [compose([Part(BlockKind.HEADING, title, -MAX_NESTED_FILES - 1)]), layout]

"""An Outlook message ([MS-OXMSG]) as the e-mail that it stands for."""

from dataclasses import replace
from email.message import EmailMessage
from email.utils import format_datetime

from compressed_rtf import decompress
from olefile import OleFileIO
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.storage import Storage

from canon.ingest.skipped import SkipError, SkipReason, check_size

_TO, _CC, _RTF, _SHORT_NAME, _CONTENT_ID = 0x0E04, 0x0E03, 0x1009, 0x3704, 0x3712


def as_email(content: bytes) -> EmailMessage:
    with OleFileIO(content) as ole:
        check_size(sum(map(ole.get_size, ole.listdir())))
        return _email(Storage.from_ole(ole))


def _email(storage: Storage) -> EmailMessage:
    source, email = Message(storage), EmailMessage()
    if source.message_class.lower().endswith(".smime"):
        raise SkipError(SkipReason.ENCRYPTED, "it is encrypted or sealed; save its text and attachments from Outlook")
    fields = {
        "From": source.sender,
        "To": source.message_headers.get("To") or (source.properties.str_prop_value(_TO) or "").replace(";", ","),
        "Cc": source.message_headers.get("Cc") or (source.properties.str_prop_value(_CC) or "").replace(";", ","),
        "Date": source.sent_date and format_datetime(source.sent_date),
        "Subject": source.subject,
    }
    for name, value in fields.items():
        if value:
            email.set_raw(name, " ".join(str(value).replace("\0", "").split()))
    if source.html_body:
        email.set_content(source.html_body.rstrip("\0"), "html")
    elif (rich := source.properties.binary_prop_value(_RTF)) and b"\\fromtext" not in (rich := decompress(rich))[:200]:
        email.set_content(rich, "text", "rtf")
    else:
        email.set_content((source.body or "").rstrip("\0"))
    for attached in storage.iter_attachment_storages():
        _attach(email, attached)
    return email


def _attach(email: EmailMessage, storage: Storage) -> None:
    file = Attachment(storage)
    name = " ".join((file.file_name or file.properties.str_prop_value(_SHORT_NAME) or "").replace("\0", "").split())
    for inner in storage.storages:
        if any(stream.name.startswith("__properties") for stream in inner.streams):
            # The properties of an attached message start eight bytes sooner than those of a file.
            streams = (
                replace(one, bytes_=bytes(8 * one.name.startswith("__properties")) + one.bytes_)
                for one in inner.streams
            )
            email.add_attachment(_email(replace(inner, streams=tuple(streams))), filename=name or None)
            return
    is_picture = (file.mime_type or "").startswith("image/")
    cid = "<picture>" if is_picture and file.properties.str_prop_value(_CONTENT_ID) else None
    kind = "image" if is_picture else "application"
    email.add_attachment(file.file_bytes or b"", kind, "octet-stream", filename=name or None, cid=cid)

"""An Outlook message ([MS-OXMSG]) as the e-mail that it stands for."""

import struct
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime

from compressed_rtf import decompress
from olefile import OleFileIO

from canon.ingest.formats import mime
from canon.ingest.formats.text import encoding_of
from canon.ingest.skipped import MAX_NESTED_FILES, SkipError, SkipReason, check_depth, check_size

# The ids of properties ([MS-OXPROPS]).
_CLASS, _SUBJECT, _SENT, _HEADERS, _TO, _CC = 0x001A, 0x0037, 0x0039, 0x007D, 0x0E04, 0x0E03
_SENDER, _SENDER_ADDRESS, _SENDER_SMTP = 0x0C1A, 0x0C1F, 0x5D01
_BODY, _RTF, _HTML, _INTERNET_CODE_PAGE, _CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FDE, 0x3FFD
_FILE, _SHORT_NAME, _NAME, _MEDIA_TYPE, _CONTENT_ID = 0x3701, 0x3704, 0x3707, 0x370E, 0x3712
# The types of their values.
_OBJECT, _NARROW, _WIDE, _BINARY = 0x000D, 0x001E, 0x001F, 0x0102

_WINDOWS_PAGES = {
    **{page: page for page in (874, 932, 936, 949, 950, *range(1250, 1259))},
    28592: 1250,
    20866: 1251,
    21866: 1251,
    28595: 1251,
    28597: 1253,
    28599: 1254,
    28598: 1255,
    38598: 1255,
    28596: 1256,
    28594: 1257,
    28603: 1257,
    50220: 932,
    51932: 932,
    52936: 936,
    54936: 936,
    51949: 949,
}
"""For the code page that a message was sent in, the one that Outlook stores such text in."""
_CHARSETS = {65001: "utf-8", 20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr"}
_CHARSETS |= {932: "sjis", 936: "gbk", 949: "euc-kr", 950: "big5", 54936: "gb18030", 874: "windows-874"}
_CHARSETS |= {page: f"windows-{page}" for page in range(1250, 1259)}
_CHARSETS |= {28590 + part: f"iso-8859-{part}" for part in range(1, 16)}


def as_email(content: bytes) -> EmailMessage:
    with OleFileIO(content) as ole:
        check_size(sum(map(ole.get_size, ole.listdir())))
        return _email(_Storage(ole, [], header=32))


class _Storage:
    """The properties of a message or an attachment. `header` is the number of bytes before their list."""

    def __init__(self, ole: OleFileIO, path: list[str], header: int, charset: str | None = None) -> None:
        check_depth(len(path) // 2, MAX_NESTED_FILES)
        self.ole, self.path = ole, path
        listed = ole.openstream([*path, "__properties_version1.0"]).read()[header:]
        self.numbers = {
            key: value for _, key, _, value in struct.iter_unpack("<HHIQ", listed[: len(listed) // 16 * 16])
        }
        page = self.number(_CODE_PAGE) or _WINDOWS_PAGES.get(self.number(_INTERNET_CODE_PAGE), 0)
        self.charset = _CHARSETS.get(page) or charset or self._likely_charset()

    def number(self, key: int) -> int:
        return int(self.numbers.get(key, 0)) & 0xFFFFFFFF

    def name(self, key: int, kind: int) -> list[str]:
        return [*self.path, f"__substg1.0_{key:04X}{kind:04X}"]

    def stream(self, key: int, kind: int = _BINARY) -> bytes:
        return bytes(self.ole.openstream(name).read()) if self.ole.exists(name := self.name(key, kind)) else b""

    def text(self, key: int) -> str:
        wide = self.stream(key, _WIDE).decode("utf-16-le", "replace")
        return (wide or mime.decode_text(self.stream(key, _NARROW).rstrip(b"\0"), self.charset).text).rstrip("\0")

    def attachments(self) -> list["_Storage"]:
        folder = self.ole.root
        for name in self.path:
            folder = folder.kids_dict[name.lower()]
        names = sorted(kid.name for kid in folder.kids if kid.name.startswith("__attach"))
        return [_Storage(self.ole, [*self.path, name], 8, self.charset) for name in names]

    def _likely_charset(self) -> str | None:
        """A subject alone is too short to tell by."""
        narrow = b"\n".join(self.stream(key, _NARROW).rstrip(b"\0") for key in (_SUBJECT, _SENDER, _TO, _BODY))
        return None if narrow.isascii() else encoding_of(narrow)


def _email(source: _Storage) -> EmailMessage:
    email, headers = EmailMessage(), mime.message(source.text(_HEADERS).encode(errors="replace"))
    address = source.text(_SENDER_SMTP) or source.text(_SENDER_ADDRESS)
    sent = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=source.numbers.get(_SENT, 0) // 10)
    fields = {
        "From": headers["From"]
        or (f'"{source.text(_SENDER)}" <{address}>' if "@" in address else source.text(_SENDER)),
        "To": headers["To"] or source.text(_TO).replace(";", ","),
        "Cc": headers["Cc"] or source.text(_CC).replace(";", ","),
        "Date": format_datetime(sent) if _SENT in source.numbers else headers["Date"],
        "Subject": source.text(_SUBJECT),
    }
    for name, value in fields.items():
        if value:
            email.set_raw(name, " ".join(str(value).replace("\0", "").split()))
    if ".smime" in source.text(_CLASS).lower():
        _add_signed(email, source)
        return email
    page = mime.decode_text(source.stream(_HTML).rstrip(b"\0"), _CHARSETS.get(source.number(_INTERNET_CODE_PAGE))).text
    if page := page or source.text(_HTML):
        email.set_content(page, "html")
    elif (rich := source.stream(_RTF)) and b"\\fromtext" not in (rich := decompress(rich))[:200]:
        email.set_content(rich, "text", "rtf")
    else:
        email.set_content(source.text(_BODY))
    for attached in source.attachments():
        _attach(email, attached)
    return email


def _add_signed(email: EmailMessage, source: _Storage) -> None:
    """Such a message's one attachment holds all of it, as it was sent."""
    if not (content := b"".join(attached.stream(_FILE) for attached in source.attachments()[:1])):
        raise SkipError(SkipReason.ENCRYPTED, mime.ENCRYPTED)
    email.make_mixed()
    email.attach(mime.message(content if content[:1].isalpha() else mime.signed_content(content)))


def _attach(email: EmailMessage, file: _Storage) -> None:
    name = " ".join((file.text(_NAME) or file.text(_SHORT_NAME)).split()) or None
    if file.ole.exists([*(path := file.name(_FILE, _OBJECT)), "__properties_version1.0"]):
        email.add_attachment(_email(_Storage(file.ole, path, 24, file.charset)), filename=name)
        return
    is_picture = file.text(_MEDIA_TYPE).startswith("image/")
    cid = "<picture>" if is_picture and file.text(_CONTENT_ID) else None
    kind = "image" if is_picture else "application"
    email.add_attachment(file.stream(_FILE), kind, "octet-stream", filename=name, cid=cid)

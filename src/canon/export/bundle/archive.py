"""A bundle's members as a ZIP archive, and back. Nothing is ever unpacked to disk."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from canon.core.errors import CanonError, ContractError
from canon.core.settings import settings

_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""zipfile unpacks the other methods with no bound on the size."""
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, RuntimeError, ValueError)


class InvalidBundleError(CanonError):
    @classmethod
    def because(cls, reason: str) -> Self:
        return cls("bundle_invalid", f"The bundle does not verify: {reason}. Do not rely on it; ask for a new export.")


def check_size(size: int) -> None:
    if size > (limit := settings().max_bundle_bytes):
        raise ContractError(
            "too_large", f"The bundle is over the limit of {limit:,} bytes, packed or not (CANON_MAX_BUNDLE_BYTES)."
        )


def pack(members: Mapping[str, bytes]) -> bytes:
    """It holds no times, so the same members give the same archive."""
    check_size(sum(map(len, members.values())))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


class Archive:
    """Its list of members is checked at once. A member is unpacked only when it is asked for."""

    def __init__(self, packed: bytes) -> None:
        check_size(len(packed))
        with _reading("it is no ZIP archive, or a damaged one"):
            self._zip = zipfile.ZipFile(io.BytesIO(packed))
        entries = self._zip.infolist()
        check_size(sum(entry.file_size for entry in entries))
        self.names = Counter(entry.filename for entry in entries)
        refuse("it holds {} more than once", (name for name, times in self.names.items() if times > 1))
        refuse("{} is packed by an unusual method", (e.filename for e in entries if e.compress_type not in _BOUNDED))
        if min((entry.header_offset for entry in entries), default=0) != 0:
            raise InvalidBundleError.because("something comes before its first member")

    def read(self, name: str) -> bytes:
        if name not in self.names:
            raise InvalidBundleError.because(f"{name} is missing")
        with _reading(f"{name} is damaged"), self._zip.open(name) as member:
            return member.read(self._zip.getinfo(name).file_size + 1)


def refuse(reason: str, names: Iterable[str]) -> None:
    """Fail for the first of these members, if there is any."""
    if (first := min(names, default=None)) is not None:
        raise InvalidBundleError.because(reason.format(first[:200]))


@contextmanager
def _reading(reason: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InvalidBundleError.because(reason) from error

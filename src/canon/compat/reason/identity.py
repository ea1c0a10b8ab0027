"""The canonical encoding and its ids, under the names that this layer's root exports."""

from importlib.metadata import version

from canon.core.canonical import content_id, encode, fingerprint, sha256

__version__ = version("canon-flows")

fingerprint_bytes, fingerprint_obj, stable_id = sha256, fingerprint, content_id


def canonical_dumps(value: object) -> str:
    return encode(value).decode()

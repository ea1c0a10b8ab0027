"""An in-toto statement in a DSSE envelope, signed with Ed25519.

The one signature is listed under two key ids. The first is the public key, so that the signature can be checked with
no key at hand. The second is the id by which securesystemslib, and so in-toto, looks for it. Bundles of Canon 0.1.0
have only the first.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import Field

from canon.core.canonical import encode, sha256
from canon.core.records import Json, Record

_PAYLOAD_TYPE: Literal["application/vnd.in-toto+json"] = "application/vnd.in-toto+json"


def statement(files: Mapping[str, bytes], predicate_type: str, predicate: dict[str, Json]) -> bytes:
    subjects = [{"name": name, "digest": {"sha256": sha256(files[name])}} for name in sorted(files)]
    about = {"predicateType": predicate_type, "predicate": predicate}
    return encode({"_type": "https://in-toto.io/Statement/v1", "subject": subjects, **about})


def key_id(key: Ed25519PublicKey) -> str:
    """The public key itself, which is as short as a digest of it."""
    return key.public_bytes_raw().hex()


def _in_toto_id(public_key: str) -> str:
    return sha256(encode({"keytype": "ed25519", "scheme": "ed25519", "keyval": {"public": public_key}}))


class Signature(Record):
    keyid: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    sig: str


class Envelope(Record):
    payload_type: Literal["application/vnd.in-toto+json"] = Field(alias="payloadType")
    payload: str
    signatures: tuple[Signature, ...] = Field(max_length=2)

    @classmethod
    def around(cls, content: bytes, key: Ed25519PrivateKey | None) -> Self:
        signed = []
        if key:
            signer, sig = key_id(key.public_key()), _base64(key.sign(_to_sign(content)))
            signed = [{"keyid": keyid, "sig": sig} for keyid in (signer, _in_toto_id(signer))]
        return cls.model_validate({"payloadType": _PAYLOAD_TYPE, "payload": _base64(content), "signatures": signed})

    @classmethod
    def read(cls, written: bytes) -> Self:
        """An envelope has one spelling, so that no byte of it can change unnoticed. Any other is a `ValueError`."""
        envelope = cls.model_validate_json(written)
        encoded = (envelope.payload, *(signature.sig for signature in envelope.signatures))
        if envelope.to_bytes() != written or any(_base64(b64decode(text)) != text for text in encoded):
            raise ValueError("not in canonical form")
        return envelope

    def to_bytes(self) -> bytes:
        return encode(self.model_dump(mode="json", by_alias=True))

    @property
    def content(self) -> bytes:
        return b64decode(self.payload)

    @property
    def signer(self) -> str | None:
        """The key that the envelope names. Anyone can name any key that they hold, so this is no ground for trust."""
        return self.signatures[0].keyid if self.signatures else None

    def is_as_signed(self) -> bool:
        """Whether the signature, if there is one, was made over this content by the key that it names."""
        if not self.signatures:
            return True
        first, *others = self.signatures
        try:
            key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(first.keyid))
            key.verify(b64decode(first.sig), _to_sign(self.content))
        except InvalidSignature:
            return False
        return all(other == first.but(keyid=_in_toto_id(first.keyid)) for other in others)


def _to_sign(content: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %b %d %b" % (len(_PAYLOAD_TYPE), _PAYLOAD_TYPE.encode(), len(content), content)


def _base64(content: bytes) -> str:
    return b64encode(content).decode()

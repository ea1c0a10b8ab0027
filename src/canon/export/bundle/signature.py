"""An in-toto statement in a DSSE envelope, signed with Ed25519.

The one signature is listed under two key ids. The first is the public key, so that the signature can be checked with
no key at hand. The second is the id by which securesystemslib, and so in-toto, looks for it. Bundles of Canon 0.1.0
have only the first. Others may add signatures of their own, with any tool.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress
from itertools import permutations
from typing import Literal, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import ConfigDict, Field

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
    model_config = ConfigDict(extra="ignore")

    keyid: str = ""
    """Only a hint, which nothing signs."""
    sig: str


class Envelope(Record):
    model_config = ConfigDict(extra="ignore")

    payload_type: Literal["application/vnd.in-toto+json"] = Field(alias="payloadType")
    payload: str
    signatures: tuple[Signature, ...] = Field(max_length=32)

    @classmethod
    def around(cls, content: bytes, key: Ed25519PrivateKey | None) -> Self:
        signed = []
        if key:
            signer, sig = key_id(key.public_key()), _base64(key.sign(_to_sign(content)))
            signed = [{"keyid": keyid, "sig": sig} for keyid in (signer, _in_toto_id(signer))]
        return cls.model_validate({"payloadType": _PAYLOAD_TYPE, "payload": _base64(content), "signatures": signed})

    @classmethod
    def read(cls, written: bytes) -> Self:
        """As Canon wrote it, an envelope has one spelling, so that no byte of it can change unnoticed.

        Any other is a `ValueError`, unless someone else has signed it, whose tool will have written it anew.
        """
        envelope = cls.model_validate_json(written)
        own = envelope._own_signature()
        if all(own and signature.sig == own.sig for signature in envelope.signatures):
            encoded = (envelope.payload, *(signature.sig for signature in envelope.signatures))
            if envelope.to_bytes() != written or any(_base64(_decoded(text)) != text for text in encoded):
                raise ValueError("not in canonical form")
        return envelope

    def to_bytes(self) -> bytes:
        return encode(self.model_dump(mode="json", by_alias=True))

    @property
    def content(self) -> bytes:
        return _decoded(self.payload)

    def is_signed_by(self, key: Ed25519PublicKey) -> bool:
        return any(self._fits(signature, key) for signature in self.signatures)

    def names(self, key: Ed25519PublicKey) -> bool:
        return any(signature.keyid in (key_id(key), _in_toto_id(key_id(key))) for signature in self.signatures)

    def is_as_signed(self, key: Ed25519PublicKey | None) -> bool:
        """Whether a signature fits this key or, with none, the key that it names, which is no ground for trust.

        Canon lists its own twice, and the two entries have to agree.
        """
        for one, other in permutations(self.signatures, 2):
            is_repeated = other.keyid == _in_toto_id(one.keyid) or one.keyid == _in_toto_id(other.keyid)
            if is_repeated != (one.sig == other.sig):
                return False
        return self.is_signed_by(key) if key else not self.signatures or self._own_signature() is not None

    def _own_signature(self) -> Signature | None:
        """The first that has its public key for an id, and fits it."""
        for signature in self.signatures:
            with suppress(ValueError):
                key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(signature.keyid))
                if key_id(key) == signature.keyid and self._fits(signature, key):
                    return signature
        return None

    def _fits(self, signature: Signature, key: Ed25519PublicKey) -> bool:
        try:
            key.verify(_decoded(signature.sig), _to_sign(self.content))
        except (InvalidSignature, ValueError):
            return False
        return True


def _to_sign(content: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %b %d %b" % (len(_PAYLOAD_TYPE), _PAYLOAD_TYPE.encode(), len(content), content)


def _base64(content: bytes) -> str:
    return b64encode(content).decode()


def _decoded(text: str) -> bytes:
    """DSSE allows the standard alphabet and the one for URLs."""
    return b64decode(text, altchars=b"-_")

"""Ed25519 keys, as PEM files."""

import os
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from canon.core.config_files import read_config
from canon.core.errors import ContractError
from canon.core.records import Record
from canon.export.bundle.signature import key_id

_UNREADABLE = (ValueError, TypeError, UnsupportedAlgorithm)


class KeyPair(Record):
    private_key: Path
    public_key: Path
    key_id: str


def keygen(name: Path) -> KeyPair:
    """Writes both files or neither, and replaces nothing. The private one is its owner's alone from the start."""
    if name.name in ("", ".."):
        raise ContractError("bad_out", f"{name} is a folder. Give a name, to which .key and .pub are added.")
    key = Ed25519PrivateKey.generate()
    pair = KeyPair(private_key=Path(f"{name}.key"), public_key=Path(f"{name}.pub"), key_id=key_id(key.public_key()))
    private = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    public = key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)
    with ExitStack() as undo:
        for path, content, mode in ((pair.private_key, private, 0o600), (pair.public_key, public, 0o644)):
            try:
                with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
                    undo.callback(path.unlink)
                    file.write(content)
            except FileExistsError as error:
                message = f"{path} exists, and a key is never overwritten. Give another name."
                raise ContractError("key_exists", message) from error
            except OSError as error:
                raise ContractError("bad_out", f"Cannot write {path}: {error.strerror}.") from error
        undo.pop_all()
    return pair


def private_key(path: Path) -> Ed25519PrivateKey:
    with suppress(*_UNREADABLE):
        if isinstance(key := pem.load_pem_private_key(read_config(path, "key"), None), Ed25519PrivateKey):
            return key
    raise ContractError(
        "bad_key", f"{path} is not an unencrypted Ed25519 private key. Give the .key file that `canon keygen` wrote."
    )


def public_key(path: Path) -> Ed25519PublicKey:
    with suppress(*_UNREADABLE):
        if isinstance(key := pem.load_pem_public_key(read_config(path, "key")), Ed25519PublicKey):
            return key
    raise ContractError("bad_key", f"{path} is not an Ed25519 public key. Give the exporter's .pub file.")

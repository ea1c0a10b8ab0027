"""Which local models there are, and the exact files that each name stands for."""

import hashlib
import re
from pathlib import Path

from pydantic import model_validator

from canon.core.calls import Tool
from canon.core.canonical import encode, sha256
from canon.core.records import Record

CONFIG, TOKENIZER, WEIGHTS, GRAPH = "config.json", "tokenizer.json", "model.safetensors", "model.onnx"
_FILES = (CONFIG, TOKENIZER, WEIGHTS, GRAPH, "model.onnx_data", "model.onnx.data")
_ON_HUB = re.compile(r"(?P<name>[\w.-]+/[\w.-]+)@(?P<revision>[0-9a-f]{40})")


class Model(Record):
    """A model at one exact version. Written as text, it is `owner/name@commit` or the path of a folder."""

    name: str
    revision: str
    """A commit on the Hugging Face Hub or, for a folder, `sha256:` and the digest of its files."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        if on_hub := _ON_HUB.fullmatch(given):
            return on_hub.groupdict()
        folder = Path(given).expanduser()
        files = digests(folder)
        if not ({CONFIG, TOKENIZER} <= files.keys() and {WEIGHTS, GRAPH} & files.keys()):
            raise ValueError(
                f"'{given}' is neither owner/name@commit (the 40-digit commit on the Hugging Face Hub) nor a folder "
                f"that holds {CONFIG}, {TOKENIZER} and {GRAPH} or {WEIGHTS}"
            )
        return {"name": str(folder.resolve()), "revision": folder_revision(files)}

    @property
    def is_folder(self) -> bool:
        return self.revision.startswith("sha256:")

    def tool(self, role: str) -> Tool:
        return Tool(name=role, version=self.revision if self.is_folder else f"{self.name}@{self.revision}")


def digests(folder: Path) -> dict[str, str]:
    """The SHA-256 of each model file that the folder holds."""
    return {name: file_digest(folder / name) for name in _FILES if (folder / name).is_file()}


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_revision(files: dict[str, str]) -> str:
    return f"sha256:{sha256(encode(files))}"


RERANK = Model(name="cross-encoder/ms-marco-MiniLM-L6-v2", revision="233902d25c440f23af6f7d6e94d2946bac0bee0a")
READ = Model(name="deepset/tinyroberta-squad2", revision="12b287c9df677e28b07f0a023850dba68c997dbf")
ENTAIL = Model(name="cross-encoder/nli-deberta-v3-xsmall", revision="a150876415327c80daeff35ca6f68f5ed8cf5c24")
VERIFY = Model(name="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", revision="6f5cf0a2b59cabb106aca4c287eed12e357e90eb")
EMBED = Model(name="Xenova/all-MiniLM-L6-v2", revision="751bff37182d3f1213fa05d7196b954e230abad9")

DEFAULTS = {"rerank": RERANK, "read": READ, "entail": ENTAIL, "verify": VERIFY, "embed": EMBED}
"""The default model of each role."""

PINNED = {
    RERANK: {
        CONFIG: "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
        TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        WEIGHTS: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    },
    READ: {
        CONFIG: "7ce4cd7a367750fda5a31ac623632463a07f853fc65b1079c27ff4e8bb52ad67",
        TOKENIZER: "33465117406b9007673e8ba283f7f1383d9b5094df947481af60eec94ed7d7bd",
        WEIGHTS: "39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80",
    },
    ENTAIL: {
        CONFIG: "8d9f07bf7ba54a6fc3b1962483056f94c39dcf188db4cf61843e1c88f94b2342",
        TOKENIZER: "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
        WEIGHTS: "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
    },
    VERIFY: {
        CONFIG: "a6c616d6dabeacf90fd0e776c741d3f0f30a05533ccf0bd3b5b62e94cfaa8d57",
        TOKENIZER: "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
        WEIGHTS: "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
    },
    EMBED: {
        CONFIG: "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7",
        TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        f"onnx/{GRAPH}": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    },
}
"""The files to download for each default model, with their SHA-256."""

"""Which local models there are, and the exact files that each name stands for."""

import hashlib
import re
from pathlib import Path

from pydantic import Field, model_validator

from canon.core.calls import Tool
from canon.core.canonical import encode, sha256
from canon.core.records import Record

CONFIG, TOKENIZER, WEIGHTS, GRAPH = "config.json", "tokenizer.json", "model.safetensors", "model.onnx"
DECODER, INTEGERS = "decoder.onnx", "weights.bin"
CONVERSION = "int8-2"
"""Change it whenever the same checkpoint would be converted to other files."""
_FILES = (CONFIG, TOKENIZER, WEIGHTS, GRAPH, "model.onnx_data", "model.onnx.data")
_ON_HUB = re.compile(r"(?P<name>[\w.-]+/[\w.-]+)@(?P<revision>[0-9a-f]{40})")


class Model(Record):
    """A model at one exact version. Written as text, it is `owner/name@commit` or the path of a folder."""

    name: str
    revision: str
    """A commit on the Hugging Face Hub or, for a folder, `sha256:` and the digest of its files."""
    adapter: str | None = Field(default=None, pattern=r"^[\w-]+$", exclude_if=lambda adapter: adapter is None)
    """The name of a change to its weights that ships in adapters/. A released one never changes."""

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
        version = self.revision if self.is_folder else f"{self.name}@{self.revision}"
        return Tool(name=role, version=f"{version}+{self.adapter}" if self.adapter else version)


def digests(folder: Path) -> dict[str, str]:
    """The SHA-256 of each model file that the folder holds."""
    return {name: file_digest(folder / name) for name in _FILES if (folder / name).is_file()}


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_revision(files: dict[str, str]) -> str:
    return f"sha256:{sha256(encode(files))}"


PLAIN_RERANK = Model(name="cross-encoder/ms-marco-MiniLM-L6-v2", revision="233902d25c440f23af6f7d6e94d2946bac0bee0a")
RERANK = PLAIN_RERANK.but(adapter="reviews-1")
"""Tuned by benchmarks/fit_reranker.py to questions in a reviewer's words."""
VERIFY = Model(
    name="MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", revision="b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
)
VERIFY_SMALL = Model(
    name="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", revision="6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
)
EMBED = Model(name="intfloat/e5-small-v2", revision="ffb93f3bd4047442299a41ebb6fa998a38507c52")
INSTRUCT = Model(name="google/flan-t5-large", revision="0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a")
INSTRUCT_SMALL = Model(name="google/flan-t5-base", revision="7bcac572ce56db69c1ea7c8af255c5d7c9672fc2")
MULTILINGUAL_EMBED = Model(
    name="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
MULTILINGUAL_RERANK = Model(
    name="cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", revision="1427fd652930e4ba29e8149678df786c240d8825"
)
MULTILINGUAL_VERIFY = Model(
    name="MoritzLaurer/mDeBERTa-v3-base-mnli-xnli", revision="8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c"
)

QUERY_PREFIXES, PASSAGE_PREFIXES = {EMBED.name: "query: "}, {EMBED.name: "passage: "}
"""What an embedding model was trained to find before a question, and before a passage."""

DEFAULTS = {"embed": EMBED, "rerank": RERANK, "instruct": INSTRUCT, "entail": VERIFY}
"""The default model of each role."""
SMALL = DEFAULTS | {"instruct": INSTRUCT_SMALL, "entail": VERIFY_SMALL}
MULTILINGUAL = {"embed": MULTILINGUAL_EMBED, "rerank": MULTILINGUAL_RERANK, "entail": MULTILINGUAL_VERIFY}

PINNED = {
    PLAIN_RERANK: {
        CONFIG: "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
        TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        WEIGHTS: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    },
    VERIFY: {
        CONFIG: "7f9d420b616691c5b575bab8839719aefbddc656d8e1316519414b097ce43e3d",
        TOKENIZER: "7aa118770f066a74530d161c7d0b994d0629cc0ff3a0df213f184192773f960a",
        WEIGHTS: "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
    },
    VERIFY_SMALL: {
        CONFIG: "a6c616d6dabeacf90fd0e776c741d3f0f30a05533ccf0bd3b5b62e94cfaa8d57",
        TOKENIZER: "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
        WEIGHTS: "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
    },
    EMBED: {
        CONFIG: "5dfb0363cd0243be179c03bcaafd1542d0fbb95e8cbcf575fff3e229342adc2f",
        TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        WEIGHTS: "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
    },
    INSTRUCT: {
        CONFIG: "bfa5beeb5a4630a97f043f071b9b5d858c842604cff5db874680f33b56090c8c",
        TOKENIZER: "fe2ebbbbde2985be723e0ce18217853e4020c5e9d35bd07be2c27ab9d3ead57a",
        WEIGHTS: "a9dd06ce490f139af36e9eb77dd3758b4fd07a08a73d5a1abe5ff2591e2d388e",
    },
    INSTRUCT_SMALL: {
        CONFIG: "7c1853dbfa0e4aac093eb109a358b6ab25fe86b7c15185a91322f0ed26f0f940",
        TOKENIZER: "fe2ebbbbde2985be723e0ce18217853e4020c5e9d35bd07be2c27ab9d3ead57a",
        WEIGHTS: "1dfb70afdcedceb9f9fae2f9b68e004ad934361fb35b9b2bd50b45ea90790fc8",
    },
    MULTILINGUAL_EMBED: {
        CONFIG: "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    },
    MULTILINGUAL_RERANK: {
        CONFIG: "cc2cfe51aa3fd759d21d21acf5dfd6994aa67a3c9210636d22e143699d336c77",
        TOKENIZER: "62c24cdc13d4c9952d63718d6c9fa4c287974249e16b7ade6d5a85e7bbb75626",
        WEIGHTS: "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
    },
    MULTILINGUAL_VERIFY: {
        CONFIG: "4e4430c95100d613df80fa01276f231931e1b535557cf62fbb3cc50323e50cca",
        TOKENIZER: "3aca3ce69a0a35aeb144a52c4f1d41c4246b8785f8f398315cc8fb6b24057810",
        WEIGHTS: "65af59b1ff4450b09ecbf13ca35c840dbf038b26ff8e10e5ea89ca724828ed1e",
    },
}
"""The files to download for each default model, with their SHA-256."""

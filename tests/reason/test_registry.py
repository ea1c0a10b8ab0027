import subprocess
import sys

import pytest

from canon.core.canonical import decode, encode
from canon.core.errors import ContractError
from canon.reason.readers.interface import ReadingKind
from canon.reason.readers.registry import choose, dump, restore

OWN = f"acme/model@{'a' * 40}"
NAMES = ["local", "local:small", "lexical", "openai:llama3:8b", "anthropic:some-model"]


@pytest.mark.parametrize("job", ReadingKind)
@pytest.mark.parametrize("name", NAMES)
def test_a_stored_reader_comes_back_whole(name, job):
    reader = choose(name, job, min_confidence=0.5, top_k=7, options={"retrieval": {"bm25_b": 0.5}})
    assert restore(decode(encode(dump(reader)))) == reader
    assert reader.min_confidence == 0.5
    assert reader.retrieval == choose(name, job).retrieval.but(top_k=7, bm25_b=0.5)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("gpt", {}, "local, local:small, lexical, openai:MODEL, anthropic:MODEL"),
        ("openai:", {}, "openai:MODEL"),
        ("lexical:big", {}, "not a known reader"),
        ("lexical", {"base_url": "http://127.0.0.1:1"}, "'base_url' is not a known option.*min_confidence"),
        ("lexical", {"min_confidence": 2}, "min_confidence"),
        ("lexical", {"mode": "fuzzy"}, "'lexical', 'dense' or 'hybrid'"),
    ],
)
def test_an_unknown_name_or_option_is_refused_with_the_known_ones(name, given, message):
    with pytest.raises(ContractError, match=message):
        choose(name, ReadingKind.ANSWER, **given)


def test_choosing_a_reader_loads_no_model_runtime():
    program = f"""
import sys
from canon.reason.readers.registry import ReadingKind, choose
[choose(name, job).tools() for name in {NAMES} for job in ReadingKind]
print(sorted({{"numpy", "onnxruntime", "duckdb", "openai", "anthropic"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"

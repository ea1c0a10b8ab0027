"""Puts questions to a small real chat model, and counts what Canon lets through.

    pip install gguf safetensors
    python benchmarks/llama.py SUITE --server PATH/TO/llama-server --keep FOLDER

Use a llama.cpp that was built for your processor, such as Debian's llama.cpp-tools. One without AVX writes over ten
times more slowly.

SUITE holds plain files in docs/, and input.jsonl. The run is replayed from its record once the server has stopped.
The exit code is 1 if a citation differs from its source's bytes, or the replay from the run.
"""

import argparse
import hashlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import safetensors
from huggingface_hub import snapshot_download

from canon.core.settings import settings
from canon.reason.supports import spelled_out
from canon.store.store import Store

MODEL, REVISION = "HuggingFaceTB/SmolLM2-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674"
_SHORT = {"max_tokens": 256, "timeout": 1200}


def write_gguf(target):
    import gguf

    folder = Path(
        snapshot_download(
            MODEL, revision=REVISION, allow_patterns=["*config.json", "tokenizer.json", "model.safetensors"]
        )
    )
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target.with_suffix(".part"), "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in vocabulary])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        # A bfloat16 is the upper half of a float32.
        weights = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        weights = weights.reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs the rotary dimensions in another order.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["F32" if weights.ndim == 1 else "Q8_0" if "embed" in name else "Q4_0"]
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    target.with_suffix(".part").replace(target)


@contextmanager
def serving(program, model, threads):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --offline --threads {threads} --parallel 1 --ctx-size 4096 --alias smollm2"
    server = subprocess.Popen(
        [program, "--model", model, *flags.split()], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    try:
        while not is_ready(port):
            if server.poll() is not None:
                sys.exit(f"{program} stopped with code {server.returncode}.")
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        server.wait()


def is_ready(port):
    try:
        with urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
    except OSError:
        return False


def canon(*arguments):
    command = [sys.executable, "-m", "canon", *map(str, arguments), "--json"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENAI_")}
    done = subprocess.run(command, stdout=subprocess.PIPE, env=environment | {"CANON_CONCURRENT_CALLS": "1"})
    output = json.loads(done.stdout)
    if "error" in output and "run_id" not in output:
        sys.exit(output["error"]["message"])
    return output


def declare(suite, count, url, work):
    """Evenly spaced questions, with short prompts and replies."""
    rows = (suite / "input.jsonl").read_bytes().splitlines()
    count = min(count, len(rows))
    (work / "questions.jsonl").write_bytes(b"\n".join(rows[n * len(rows) // count] for n in range(count)))
    reader = "--reader", "openai:smollm2", "--base-url", url
    canon("init", suite / "docs", "--questions", work / "questions.jsonl", "--out", work, *reader)
    manifest = json.loads((work / "flow.json").read_bytes())
    for task in manifest["tasks"].values():
        task["with"] |= {"top_k": 3, "options": _SHORT}
    (work / "flow.json").write_text(json.dumps(manifest), encoding="utf-8")
    return work / "flow.json", "--policy", work / "policy.json"


def is_intact(citation, docs):
    cited = (docs / citation["source"]).read_bytes()[slice(*citation["span"])]
    return cited == citation["quote"].encode() and hashlib.sha256(cited).hexdigest() == citation["sha256"]


def tally(run, stored, docs):
    steps = list(stored.steps())
    claims = [claim for step in steps for claim in spelled_out(step, stored.blobs)]
    findings = Counter(found["check"] for claim in claims for found in claim.structured.get("findings", ()))
    calls = [effect for step in steps for effect in step.effects if effect.external]
    citations = [citation for result in run["results"] for citation in result["citations"]]
    return {
        "results": Counter(result["status"] for result in run["results"]),
        "failures": Counter(result["error"]["code"] for result in run["results"] if result["status"] == "failed"),
        "calls": len(calls),
        "tokens": sum(call.tokens for call in calls),
        "claims": Counter(claim.status.value for claim in claims),
        "findings": findings,
        "quotes_not_found": findings["quote_found"] + findings["passage_offered"],
        "citations": len(citations),
        "bad_citations": sum(not is_intact(citation, docs) for citation in citations),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--server", default="llama-server")
    parser.add_argument("--questions", type=int, default=50)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a new folder for the store and the run's JSON output")
    given = parser.parse_args()
    if not (model := settings().model_dir / f"smollm2-{REVISION[:12]}-q4.gguf").exists():
        model.parent.mkdir(parents=True, exist_ok=True)
        write_gguf(model)

    with tempfile.TemporaryDirectory() as scratch:
        (work := given.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        store = work / "runs.duckdb"
        with serving(given.server, model, given.threads) as url:
            run = canon("run", *declare(given.suite, given.questions, url, work), "--db-path", store)
        (work / "run.json").write_text(json.dumps(run), encoding="utf-8")
        figures = tally(run, Store(store, "local").open(run["run_id"]), given.suite / "docs")
        replay = canon("replay", "--run-id", run["run_id"], "--recorded", "--db-path", store)
    print(json.dumps(figures | {"replay_without_server": replay.get("verdict", replay.get("error"))}, indent=2))
    return bool(figures["bad_citations"]) or replay.get("verdict") != "acceptable"


if __name__ == "__main__":
    sys.exit(main())

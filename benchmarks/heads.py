"""Finds the heads of a Flan-T5 decoder that attend to the sentence which a reply rests on, for `POINTING_HEADS`.

    python benchmarks/heads.py SUITES [READER]

It prints how often the sentence with the most attention is labelled evidence: by all heads, and by the best four of
the other half of the cases.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import suites

from canon.core.calls import Unrecorded
from canon.models.local.catalog import DECODER, GRAPH
from canon.models.local.hub import pull
from canon.models.local.sessions import loaded
from canon.reason.readers.answer.question import Question
from canon.reason.readers.evidence import window_prompt
from canon.reason.readers.interface import ReaderContext
from canon.reason.readers.registry import choose

SAMPLES = {"everyday": 130, "everyday-statements": 50, "contracts": 60, "clauses": 40}


def attention_of(model):
    """A function from a prompt and its parts to the attention that each head pays to each part."""
    ready, folder = loaded(model), pull(model)
    graph = onnx.load(folder / DECODER, load_external_data=False)
    name = [node for node in graph.graph.node if node.op_type == "Concat"][-1].output[0]
    graph.graph.output.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
    encoder, decoder = ready.sessions[GRAPH], onnxruntime.InferenceSession(graph.SerializeToString(), options)

    def attention(prompt, parts):
        tokens, names = ready.tokenizer.encode(prompt), [output.name for output in encoder.get_outputs()]
        memory = dict(zip(names, encoder.run(names, {"tokens": tokens.ids}), strict=True))
        paid = decoder.run([name], {"tokens": [0], "places": [0], **memory})[0][:, 0]
        ends = np.array([end if prompt[end - 1 : end].isalnum() else -1 for _, end in tokens.offsets])
        return np.stack([paid[:, (start < ends) & (ends <= end)].sum(axis=1) for start, end in parts], axis=1)

    return attention


def observations(root, name):
    attention = attention_of(choose(name, "answer").instruct)
    for case in (case for suite, count in SAMPLES.items() for case in suites.sample(root, suite, count, None)):
        reader, text = choose(name, case.job), case.subject.text
        asking = reader.prompts.yes_no if Question(text).is_yes_no else reader.prompts.bears
        context = ReaderContext(case.library, Unrecorded(), reader.retrieval, case.subject.scope)
        for evidence in reader.gather(text, context)[:3]:
            labels = np.array([bool(case.reached([passage])) for passage in evidence.window.passages])
            if labels.any() and not labels.all():
                template = reader.prompts.statement if case.job == "check" else asking
                yield attention(*window_prompt(template, text, evidence)[:2]), labels
                break


def best(observed):
    likelihoods = sum(np.log(0.02 + paid[:, labels].sum(axis=1) / paid.sum(axis=1)) for paid, labels in observed)
    return sorted(np.argsort(-likelihoods)[:4].tolist())


def right(observed, heads):
    return sum(labels[paid[heads].sum(axis=0).argmax()] for paid, labels in observed)


if __name__ == "__main__":
    seen = list(observations(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "local"))
    held_out = right(seen[::2], best(seen[1::2])) + right(seen[1::2], best(seen[::2]))
    print(f"Of {len(seen)}: all heads {right(seen, slice(None))}, four heads {held_out}. The best: {best(seen)}")

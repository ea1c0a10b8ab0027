import json

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from canon.core.errors import CanonError
from canon.models.local import inference as local
from canon.models.local import prompting
from canon.models.local.catalog import EMBED, INSTRUCT_SMALL, PLAIN_RERANK, RERANK, VERIFY_SMALL, Model
from canon.models.local.hub import pull

BERLIN = "How many people live in Berlin?"
TEXTS = [
    "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
    "Berlin is well known for its museums.",
]


@pytest.fixture
def own_model(tmp_path, monkeypatch, checkpoint):
    """A folder that holds a model of the user's own."""
    (folder := tmp_path / "mine").mkdir()
    for name, content in checkpoint.items():
        (folder / name).write_bytes(content)
    monkeypatch.setenv("CANON_MODEL_DIR", str(tmp_path / "models"))
    return folder


def test_the_reranker_in_integers_is_close_to_the_scores_that_its_makers_publish():
    assert [local.rerank(PLAIN_RERANK, BERLIN, text) for text in TEXTS] == pytest.approx([8.607, -4.320], abs=0.2)


def test_the_adapter_sets_an_answer_well_apart_from_a_passage_that_only_repeats_the_question():
    question = "How much holiday do Tarnwick staff get?"
    texts = [
        "Tarnwick handbook - Holiday: This page tells Tarnwick staff all about their holiday.",
        "Tarnwick handbook - Entitlement: Full-time employees accrue 27 days of paid annual leave.",
    ]
    plain, tuned = ([local.rerank(model, question, text) for text in texts] for model in (PLAIN_RERANK, RERANK))
    assert tuned[1] - tuned[0] > 5 > plain[1] - plain[0]
    assert RERANK.tool("rerank") != PLAIN_RERANK.tool("rerank")


def test_an_adapter_of_another_release_is_refused_by_name(own_model):
    with pytest.raises(CanonError, match="no adapter 'reviews-0'"):
        pull(Model.model_validate(str(own_model)).but(adapter="reviews-0"))


def test_no_two_neighbouring_weights_overflow_the_16_bits_of_a_processor_without_vnni():
    tensors = map(onnx.numpy_helper.to_array, onnx.load(pull(RERANK) / "model.onnx").graph.initializer)
    matrices = [tensor.astype(int) for tensor in tensors if tensor.dtype == np.int8]
    assert len(matrices) == 36
    assert max(np.abs(matrix[::2] + matrix[1::2]).max() for matrix in matrices) * 255 < 2**15


def test_the_end_of_a_text_that_is_too_long_for_the_model_is_still_read():
    filler = "The museum opens at nine and closes at five. " * 60
    assert local.rerank(RERANK, BERLIN, filler + TEXTS[0]) > local.rerank(RERANK, BERLIN, filler) + 5


def extracted(question, text):
    prompt = f'{text} If the question is unanswerable, say "unanswerable". {question}'
    return prompting.extract(INSTRUCT_SMALL, prompt, "unanswerable", [(0, len(text))], 8)[1]


def test_an_answer_is_found_by_characters():
    text = "Zoë 🔑 pays. The notice period is 30 days."
    start, end, _ = extracted("How long is the notice period?", text)[0]
    assert text[start:end] == "30 days"


@settings(max_examples=8)
@given(st.text(max_size=30))
def test_answers_lie_in_the_text_best_first(text):
    answers = extracted("What is it?", text)

    assert all(0 <= answer.start < answer.end <= len(text) for answer in answers)
    assert sorted(answers, key=lambda answer: -answer.score) == answers


def test_entailment_tells_its_three_cases_apart():
    hypotheses = ["The ferry carries vehicles.", "The ferry is the oldest in the fleet.", "The ferry carries no cars."]

    results = [local.entail(VERIFY_SMALL, "The ferry carries 120 cars.", hypothesis) for hypothesis in hypotheses]

    assert [result.index(max(result)) for result in results] == [0, 1, 2]


def test_embeddings_have_length_one_and_bring_paraphrases_together():
    texts = ["The rent is due.", "Pay your landlord now.", "Penguins swim."]
    rent, lease, penguins = (local.embed(EMBED, f"query: {text}")[0] for text in texts)

    assert rent @ rent == pytest.approx(1)
    assert rent @ lease > rent @ penguins + 0.05


def test_a_model_in_the_wrong_role_is_refused():
    with pytest.raises(CanonError, match="Flan-T5"):
        prompting.choose(RERANK, BERLIN, ["Yes"])
    with pytest.raises(CanonError, match="entailment"):
        local.entail(RERANK, BERLIN, TEXTS[0])


def test_a_folder_with_a_checkpoint_or_an_onnx_file_is_a_model(own_model):
    converted = Model.model_validate(str(own_model))
    expected = local.rerank(converted, BERLIN, TEXTS[0])
    (own_model / "model.safetensors").unlink()
    onnx.save(onnx.load(next((own_model.parent / "models").glob("*/model.onnx"))), own_model / "model.onnx")
    exported = Model.model_validate(str(own_model))

    assert local.rerank(exported, BERLIN, TEXTS[0]) == expected
    assert "mine" not in exported.tool("rerank").version


def test_a_folder_that_changed_since_it_was_named_is_refused(own_model):
    model = Model.model_validate(str(own_model))
    (own_model / "config.json").write_text("{}")

    with pytest.raises(CanonError, match="no longer holds"):
        pull(model)


def test_a_checkpoint_of_another_family_is_refused(own_model):
    (own_model / "config.json").write_text(json.dumps({"model_type": "gpt2"}))

    with pytest.raises(CanonError, match="Export it to ONNX"):
        pull(Model.model_validate(str(own_model)))


def test_a_name_without_a_commit_is_refused():
    with pytest.raises(ValidationError, match="owner/name@commit"):
        Model.model_validate("google/flan-t5-base")

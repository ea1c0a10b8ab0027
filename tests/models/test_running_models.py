import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from canon.core.errors import CanonError
from canon.models.local import inference as local
from canon.models.local.catalog import EMBED, ENTAIL, READ, RERANK, Model
from canon.models.local.hub import pull

BERLIN = "How many people live in Berlin?"
TEXTS = [
    "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
    "Berlin is well known for its museums.",
]


@pytest.fixture
def own_model(tmp_path, monkeypatch):
    """Copies a default model's files to a folder, as a user's own model."""

    def copy(model, *names):
        source, folder = pull(model), tmp_path / "mine"
        folder.mkdir()
        for name in ("config.json", "tokenizer.json", *names):
            shutil.copyfile(source / name, folder / name)
        monkeypatch.setenv("CANON_MODEL_DIR", str(tmp_path / "models"))
        return folder

    return copy


def test_the_reranker_scores_the_answer_far_above_a_text_on_the_same_topic():
    assert local.rerank(RERANK, BERLIN, TEXTS) == pytest.approx([8.607, -4.320], abs=1e-3)


def test_the_reader_finds_an_answer_by_characters_and_knows_when_there_is_none():
    text = "Zoë 🔑 pays. The notice period is 30 days."
    found, absent = (local.read(READ, question, text) for question in ("How long is the notice period?", BERLIN))

    assert text[found.answers[0].start : found.answers[0].end] == "30 days"
    assert found.answers[0].score > found.no_answer
    assert absent.answers[0].score < absent.no_answer


@settings(max_examples=15)
@given(st.text(max_size=30))
def test_answers_lie_in_the_text_best_first(text):
    answers = local.read(READ, "What is it?", text).answers

    assert all(0 <= answer.start < answer.end <= len(text) for answer in answers)
    assert sorted(answers, key=lambda answer: -answer.score) == answers


def test_entailment_tells_its_three_cases_apart():
    premise = "The ferry carries 120 cars."
    hypotheses = ["The ferry carries vehicles.", "The ferry is the oldest in the fleet.", "The ferry carries no cars."]

    results = local.entail(ENTAIL, [(premise, hypothesis) for hypothesis in hypotheses])

    assert [result.index(max(result)) for result in results] == [0, 1, 2]


def test_embeddings_have_length_one_and_bring_paraphrases_together():
    rent, lease, weather = local.embed(EMBED, ["The rent is due.", "Pay your landlord now.", "It will rain."])

    assert rent @ rent == pytest.approx(1)
    assert rent @ lease > rent @ weather + 0.2


def test_a_score_does_not_depend_on_the_other_texts_however_long():
    assert local.rerank(RERANK, BERLIN, [TEXTS[0], "word " * 2000])[0] == local.rerank(RERANK, BERLIN, TEXTS[:1])[0]


def test_a_model_in_the_wrong_role_is_refused():
    with pytest.raises(CanonError, match="start_logits"):
        local.read(RERANK, BERLIN, TEXTS[0])
    with pytest.raises(CanonError, match="entailment"):
        local.entail(RERANK, [(BERLIN, TEXTS[0])])


def test_a_folder_with_an_onnx_file_is_a_model(own_model):
    expected = local.embed(EMBED, TEXTS)
    model = Model.model_validate(str(own_model(EMBED, "model.onnx")))

    assert (local.embed(model, TEXTS) == expected).all()
    assert "mine" not in model.tool("embed").version


def test_a_folder_that_changed_since_it_was_named_is_refused(own_model):
    folder = own_model(RERANK, "model.safetensors")
    model = Model.model_validate(str(folder))
    (folder / "config.json").write_text("{}")

    with pytest.raises(CanonError, match="no longer holds"):
        pull(model)


def test_a_checkpoint_of_another_family_is_refused(own_model):
    folder = own_model(RERANK, "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"model_type": "gpt2"}))

    with pytest.raises(CanonError, match="Export it to ONNX"):
        pull(Model.model_validate(str(folder)))


def test_a_name_without_a_commit_is_refused():
    with pytest.raises(ValidationError, match="owner/name@commit"):
        Model.model_validate("deepset/tinyroberta-squad2")

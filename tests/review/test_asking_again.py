from canon.app.options import Options
from tests.review.conftest import NOTICE, RENT
from tests.review.test_deciding import FOURTEEN, B
from tests.review.test_erasing import ERASE, OF_A, holders
from tests.scripted_model import ScriptedModel

AMENDED = "The notice period is 90 days.\n\nThe rent is 750 EUR.\n"


def test_only_the_amended_contract_is_read_again(canon, docs, review, states):
    with ScriptedModel() as model:

        def calls_of_asking():
            before = model.calls
            canon("ask", docs, NOTICE, "--each", *model.flags("openai"), exits=0)
            return model.calls - before

        assert calls_of_asking() == 2
        for name in ("a.txt", "b.txt"):
            review("accept", "q1", "--scope", name)
        (docs / "b.txt").write_text(AMENDED)
        assert calls_of_asking() == 1
        assert states() == ["accepted", "stale"]
        assert "90 days" in review("show")["results"][1]["citations"][0]["quote"]
        canon("replay", "--run-id", "latest", "--recorded", exits=0)
        assert calls_of_asking() == 2
        canon(*ERASE, exits=0)
        assert not holders(*OF_A)
        (docs / "b.txt").write_text(f"{AMENDED}\nDogs bark.\n")
        (docs / "c.txt").write_text("The notice period is 7 days.")
        assert calls_of_asking() >= 2
    canon("validate", "db", exits=0)


def test_quotes_become_examples_of_the_same_question_until_they_are_erased(canon, ask, review, folder):
    taught = ask()["run_id"]
    others = folder({"c.txt": "Rent is due monthly.\n\nA party may leave after 21 days of notice.\n"}, "others")
    learning = ("ask", others, NOTICE.upper(), RENT, "--learn-from", taught, "--json")
    assert canon(*learning, "--reader", "lexical", exits=2).error_code == "nothing_to_learn"
    review("accept", "q1", *B)
    review("correct", *FOURTEEN)
    quotes = [result["review"]["citations"][0]["quote"] for result in review("show")["results"][:2]]
    run_id = canon(*learning, "--reader", "lexical", exits=0).json["run_id"]
    run = Options().store().open(run_id)
    steps = [step.with_examples(run.blobs) for step in run.header.plan.steps]
    assert [[example.text for example in step.subject.examples[1:]] for step in steps] == [quotes, []]
    canon(*ERASE, exits=0)
    assert not holders(*OF_A)
    canon("validate", "db", exits=0)

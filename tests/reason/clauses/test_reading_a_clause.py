"""The finder gives the clause. The verdict, the value and the party are read from it."""

SMALL = {"reader": "local:small"}


def test_a_verdict_follows_the_wording_of_the_question(ask):
    restricted, allowed = ask(
        "distribution", "Is assignment restricted?", "Can the agreement be assigned freely?", **SMALL
    )
    assert (restricted["answer"], allowed["answer"][:2]) == ("Yes", "No")
    assert restricted["citations"][0]["clause"] == allowed["citations"][0]["clause"] == "7.1"


def test_a_contract_that_denies_the_clause_is_not_called_silent(ask):
    [result] = ask("distribution", "Are there any third-party beneficiaries?", **SMALL)
    assert (result["answer"], result["citations"][0]["clause"]) == ("No", "7.4")


def test_one_partys_right_is_no_sure_answer_about_the_other(ask):
    asked = "May Provider audit Customer's books?", "May Customer audit Provider's books?"
    held, not_held = ask("services", *asked, **SMALL)
    assert (held["answer"], held["doubtful"]) == ("Yes", False)
    assert not_held["doubtful"]


def test_a_figure_in_the_question_is_compared_with_that_of_the_clause(ask):
    asked = [f"Does the warranty last at least {months} months?" for months in (12, 24)]
    assert [result["answer"][:2] for result in ask("distribution", *asked, **SMALL)] == ["Ye", "No"]


def test_a_ban_does_not_take_its_condition_from_its_proviso(ask, contracts):
    path = contracts / "distribution.txt"
    ban = "without the prior written consent of the other party."
    proviso = "to anyone; provided, however, that a party may assign it to an affiliate without the other's consent."
    path.write_text(path.read_text().replace(ban, proviso))
    [result] = ask("distribution", "Can the agreement be assigned freely?", **SMALL)
    assert result["citations"][0]["clause"] == "7.1"
    assert not result["answer"].startswith(("No,", "Yes,"))


def test_a_value_is_cut_out_of_its_clause(ask):
    [result] = ask("distribution", "How long is the warranty period?")
    assert result["value"] == "P18M"


def test_an_ndas_statement_gets_the_stance_of_its_clause_however_it_is_put(ask):
    statements = {
        "The recipient may share confidential information with its employees.": "supported",
        "The recipient may not share confidential information with any of its employees.": "contradicted",
        "Only technical information is confidential.": "contradicted",
        "The recipient must not reverse engineer what it receives.": "insufficient",
    }
    assert [result["status"] for result in ask("nda", *statements, job="check", **SMALL)] == list(statements.values())

import csv

import pytest

import canon as api
from canon.app.question_lists import TITLES

NDA = {"nda.txt": "This agreement is governed by the law of Ontario."}


@pytest.mark.parametrize("name", TITLES)
def test_a_list_is_asked_by_its_name(canon, folder, name):
    with api.question_list(name).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    results = canon("ask", folder(NDA), "--questions", name, "--reader", "lexical", "--json", exits=0).json["results"]
    assert [result["id"] for result in results] == [row["id"] for row in rows]
    assert all(row["answer_type"] for row in rows)


def test_a_folder_of_the_same_name_does_not_hide_a_list(canon, folder):
    folder(NDA, "ndas")
    results = canon("ask", "ndas", "--questions", "ndas", "--reader", "lexical", "--json", exits=0).json["results"]
    assert "Ontario" in results[-1]["answer"]


def test_the_users_own_file_wins_and_a_wrong_name_lists_the_right_ones(canon, folder, tmp_path):
    (tmp_path / "nda").write_text("Who pays?")
    own = canon("ask", folder(NDA), "--questions", "nda", "--reader", "lexical", "--json", exits=0)
    assert [result["question"] for result in own.json["results"]] == ["Who pays?"]
    assert "supplier-contract" in canon("ask", "docs", "--questions", "supplier", exits=2).err

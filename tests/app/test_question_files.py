import pytest

from canon.app.question_files import read_questions
from canon.core.errors import ContractError
from tests.ingest.files import xlsx

RENT, CAFE = "How much is the rent, in €?", "When does the café close?"
EXPECTED = [("rent", RENT, "a.txt"), ("q2", CAFE, None)]


@pytest.fixture
def questions(folder):
    def read(name, content, column="question"):
        return [(q.id, q.text, q.scope) for q in read_questions(folder({name: content}) / name, column)]

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.csv", f'id,question,scope\nrent,"{RENT}",a.txt\n,{CAFE},\n'),
        ("q.CSV", f"\ufeffScope; ID ;Questions;Owner\r\n;;;\r\na.txt;rent; {RENT} ;me\r\n\r\n;;{CAFE};me"),
        ("q.csv", f"Questions;;\n\nid;question;scope\nrent;{RENT};a.txt\n;{CAFE};\n".encode("cp1252")),
        ("q.txt", f"id\tquestion\tscope\r\nrent\t{RENT}\ta.txt\r\n\t{CAFE}\t\r\n".encode("utf-16")),
        (
            "q.jsonl",
            f'\ufeff{{"ID": "rent", "question": "{RENT}", "scope": "a.txt"}}\n\n{{"question": "{CAFE}", "id": null}}',
        ),
        ("q.json", f'[{{"id": "rent", "question": "{RENT}", "scope": "a.txt"}},\n "{CAFE}"]'),
        (
            "q.xlsx",
            xlsx(
                Notes=[["Hi"]],
                Main=[["Audit"], [], ["", "Id", "Question", "Scope"], ["", "rent", RENT, "a.txt"], ["", "", CAFE]],
            ),
        ),
    ],
    ids=["clean", "untidy", "titled", "unicode text", "jsonl", "json", "workbook"],
)
def test_a_file_gives_the_same_questions_however_it_was_saved(questions, name, content):
    assert questions(name, content) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.txt", f"{RENT}\r\n\r\n  {CAFE}"),
        ("q.txt", f"Questions\n{RENT}\n{CAFE}\n"),
        ("q.csv", f"question\n{RENT}\n{CAFE}\n"),
        ("q.csv", f'question\n"{RENT}"\n{CAFE}\n'),
    ],
)
def test_one_question_a_line_gets_numbered_ids(questions, name, content):
    assert questions(name, content) == [("q1", RENT, None), ("q2", CAFE, None)]


def test_only_a_json_integer_stays_an_integer(questions):
    assert questions("s.jsonl", '{"id": 7, "statement": "It is so."}', "statement") == [(7, "It is so.", None)]
    assert questions("q.xlsx", xlsx(A=[["id", "question"], [7, "Why?"]])) == [("7", "Why?", None)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.txt", "\n \n", "holds no question"),
        ("q.txt", "Why?\n" + "x" * 4001, r"line 2 .* 4,000 characters \(CANON_MAX_QUESTION_CHARS\)"),
        ("q.csv", "id,statement\n1,It is so.\n", "no column is named 'question'"),
        ("q.csv", f"id,question\n1,{RENT}\n", "row 2 has more cells"),
        ("q.csv", "id,question\n1,Why?\n2,\n", "row 3 has no text"),
        ("q.csv", "id,question\n1,Why?\n1,Who?\n", "row 3 repeats the id '1' of row 2"),
        ("q.csv", 'id,question\n1,"Why?\n2,Who?\n', "not closed"),
        ("q.jsonl", '{"question": "Why?"}\n{oops', "line 2 is not valid JSON"),
        ("q.jsonl", '{"question": "Why?", "id": true}', "the id in line 1 is true"),
        ("q.jsonl", '{"question": "Why \\ud801?"}', "not valid text"),
        ("q.xlsx", b"PK\x03\x04 cut", "cannot be read as XLSX"),
        ("q.xlsx", xlsx(A=[["question"], ["Why?"]], B=[["question"], ["Who?"]]), "'A', 'B'"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_an_unclear_file_is_refused_with_the_place_and_the_cause(questions, name, content, message):
    with pytest.raises(ContractError, match=message):
        questions(name, content)

import pytest

from canon.app.question_files import read_questions
from canon.core.errors import ContractError
from tests.ingest.files import xlsx

RENT, CAFE = "How much is the rent, in €?", "When does the café close?"
EXPECTED = [("rent", RENT, "a.txt"), ("q2", CAFE, None)]


@pytest.fixture
def questions(folder):
    def read(name, content, column="question"):
        return [(q.id, q.text, q.scope) for q in read_questions(folder({name: content}) / name, column).questions]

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
        ("q.odt", b"PK\x03\x04", "save the questions as text"),
        ("q.xlsx", b"PK\x03\x04 cut", "cannot be read as XLSX"),
        ("q.csv", "Main question,Other question\nWhy?,Who?\n", "could each hold the questions; name one with --column"),
        ("q.csv", "Topic,Text\nKeys,List them.\n", "among 'Topic', 'Text'; .* --column"),
        ("q.csv", "question,answer_type\nWhy?,colour\n", "Row 2: 'colour' is not a known answer_type"),
        ("q.jsonl", '{"question": "Why?", "examples": [1]}', "Line 1: each example"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_an_unclear_file_is_refused_with_the_place_and_the_cause(questions, name, content, message):
    with pytest.raises(ContractError, match=message):
        questions(name, content)


def test_a_questionnaire_is_read_as_it_arrives(folder):
    def dress(sheet, style):
        sheet.merge_range("B5:D5", "Physical security")
        sheet.write("C8", "Visitors", style(bold=True))
        sheet.set_row(6, options={"hidden": True})

    top = [["Vendor questionnaire"], ["Please answer each question."], [], ["", "Ref", "Audit question", "Response"]]
    book = xlsx(
        Instructions=[["Question", "What we ask"], ["Response", "What you say"]],
        Data=[["No.", "Requirement"], [1, "Backups"], ["1.1", "Describe your backups."], ["1.2", "Are they tested?"]],
        Sites=[
            *top,
            [],
            ["", "1.1", "Who has keys?"],
            ["", "1.2", "Is this old?"],
            [],
            ["", "2.1", "List the guests."],
        ],
        then=dress,
    )
    questions, warnings, _ = read_questions(folder({"q.xlsx": book}) / "q.xlsx")
    assert [(question.id, question.text, question.origin) for question in questions] == [
        ("Data/1.1", "Describe your backups.", ("Data", 3, 2, 1)),
        ("Data/1.2", "Are they tested?", ("Data", 4, 2, 1)),
        ("Sites/1.1", "Who has keys?", ("Sites", 6, 3, 4)),
        ("Sites/2.1", "List the guests.", ("Sites", 9, 3, 4)),
    ]
    for told in (
        "sheet 'Instructions'",
        "'Requirement' of sheet 'Data'",
        "rows 5 and 8 of sheet 'Sites'",
        "not read: 7",
    ):
        assert told in " ".join(warnings)


def test_a_column_of_question_marks_needs_no_known_name(questions):
    assert questions("q.csv", "Audit;\nTopic;Text\nKeys;Who has them?\n") == [("q1", "Who has them?", None)]


@pytest.mark.parametrize(
    "text",
    [
        "Questions\n\nTopic,Text\nKeys,Who has keys?\nLogs,Are logs kept?\n",
        "Question,Question text\n1,Who has keys?\n2,Are logs kept?\n",
        "#,Control description,Response\nA,Access,\nA.1,Who has keys?,\nB,Logs,\nB.1,Are logs kept?,\n",
    ],
    ids=["title", "numbers", "description"],
)
def test_the_word_question_does_not_always_stand_above_the_questions(questions, text):
    assert [text for _, text, _ in questions("q.csv", text)] == ["Who has keys?", "Are logs kept?"]


def test_the_flag_names_the_column(canon, folder):
    docs = folder({"a.txt": "The notice period is 30 days."})
    file = folder({"q.csv": "Question;Wording\nNotice;How long is the notice period?\n"}, "in") / "q.csv"
    [result] = canon("ask", docs, "--questions", file, "--column", "wording", "--reader", "lexical", "--json").json[
        "results"
    ]
    assert result["question"] == "How long is the notice period?"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.csv", 'Question,Answer type,Examples\nMay we?,Yes/No,"You may.\nYou can."\n'),
        ("q.xlsx", xlsx(A=[["question", "answer_type", "examples"], ["May we?", "yes_no", "You may.\n\nYou can."]])),
        ("q.jsonl", '{"question": "May we?", "answer_type": "yes_no", "examples": ["You may.", "You can."]}'),
    ],
    ids=["csv", "xlsx", "jsonl"],
)
def test_a_question_has_its_answer_type_and_examples(folder, name, content):
    [question] = read_questions(folder({name: content}) / name).questions
    assert question.subject.answer_type == "yes_no"
    assert [example.text for example in question.subject.examples] == ["You may.", "You can."]


def test_an_answer_type_of_a_questionnaire_s_own_is_text(folder):
    [question] = read_questions(folder({"q.csv": "Question,Answer type\nWhich?,Multiple choice\n"}) / "q.csv").questions
    assert question.subject.answer_type == "text"


@pytest.mark.parametrize("name", ["q.txt", "q.csv", "q.xlsx"])
def test_more_questions_than_a_run_has_steps_are_refused(questions, monkeypatch, name):
    monkeypatch.setenv("CANON_MAX_STEPS", "2")
    lines = ["question", "Why?", "Who?", "When?"]
    with pytest.raises(ContractError, match=r"3 steps.*CANON_MAX_STEPS"):
        questions(name, xlsx(A=[[line] for line in lines]) if name == "q.xlsx" else "\n".join(lines))

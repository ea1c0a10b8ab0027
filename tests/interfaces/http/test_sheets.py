import io
from pathlib import Path

import docx
import openpyxl

from tests.flows import ABSENT, NOTICE
from tests.ingest.files import xlsx
from tests.interfaces.spreadsheet.sheets import Book


def test_a_workbook_goes_out_and_comes_back_under_the_tokens_name(tenants):
    client, north, south = tenants
    run = client.post("/api/v1/ask", json={"docs": "docs", "questions": "nda", "each": True}, headers=north).json()
    url, first = f"/api/v1/runs/{run['run_id']}", run["results"][0]
    assert len(client.get(f"{url}/report.csv", headers=north).text.split('"canon3-')) == len(run["results"]) + 1
    Path("r.xlsx").write_bytes(client.get(f"{url}/report.xlsx", headers=north).content)
    content = Path(Book().edit(first["scope"], first["question"], answer="Acme").save()).read_bytes()
    assert client.post(f"{url}/review/import", content=content, headers=south).status_code == 404
    assert client.post(f"{url}/review/import", content=b"id\n", headers=north).json()["error"]["code"] == "bad_sheet"
    [result] = client.post(f"{url}/review/import?by=Eve", content=content, headers=north).json()["results"]
    assert (result["review"]["answer"], result["review"]["by"]) == ("Acme", "Ada")


def test_a_questionnaire_comes_back_filled_in_and_a_memo_can_be_had(tenants):
    client, north, south = tenants
    run = client.post("/api/v1/ask", json={"docs": "docs", "questions": [NOTICE, ABSENT]}, headers=north).json()
    url, content = f"/api/v1/runs/{run['run_id']}", xlsx(Sheet=[["Question", "Answer"], [NOTICE], [ABSENT]])
    filled = client.post(f"{url}/questionnaire", content=content, headers=north)
    assert "30 days" in openpyxl.load_workbook(io.BytesIO(filled.content))["Sheet"]["B2"].value
    told = client.post(f"{url}/questionnaire/doubts", content=content, headers=north).json()
    assert (told["answered"], told["doubts"][-1]["question"]) == (1, ABSENT)
    assert client.post(f"{url}/questionnaire", content=content, headers=south).status_code == 404
    for bad in (b"", b"question\nWho?\n", content[:500]):
        assert (
            client.post(f"{url}/questionnaire", content=bad, headers=north).json()["error"]["code"] == "bad_questions"
        )
    memo = docx.Document(io.BytesIO(client.get(f"{url}/report.docx", headers=north).content))
    assert memo.paragraphs[0].text == "Review of docs"

from pathlib import Path

from tests.interfaces.spreadsheet.sheets import Book


def test_a_workbook_goes_out_and_comes_back_under_the_tokens_name(tenants):
    client, north, south = tenants
    run = client.post("/api/v1/ask", json={"docs": "docs", "questions": "nda", "each": True}, headers=north).json()
    url, first = f"/api/v1/runs/{run['run_id']}", run["results"][0]
    assert len(client.get(f"{url}/report.csv", headers=north).text.split('"canon-')) == len(run["results"]) + 1
    Path("r.xlsx").write_bytes(client.get(f"{url}/report.xlsx", headers=north).content)
    content = Path(Book().edit(first["scope"], first["question"], answer="Acme").save()).read_bytes()
    assert client.post(f"{url}/review/import", content=content, headers=south).status_code == 404
    assert client.post(f"{url}/review/import", content=b"id\n", headers=north).json()["error"]["code"] == "bad_sheet"
    [result] = client.post(f"{url}/review/import?by=Eve", content=content, headers=north).json()["results"]
    assert (result["review"]["answer"], result["review"]["by"]) == ("Acme", "Ada")

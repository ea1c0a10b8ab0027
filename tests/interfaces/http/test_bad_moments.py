import socket
from concurrent.futures import ThreadPoolExecutor

import duckdb

from tests.flows import NOTICE

ASK = {"docs": "docs", "questions": [NOTICE]}


def test_a_held_store_is_a_503_for_all_and_loses_no_run(serve, canon):
    client = serve(CANON_STORE_WAIT_SECONDS="0.5")
    requests = [("GET", "/ready", None), ("GET", "/api/v1/runs", None), ("POST", "/api/v1/ask", ASK)] * 3
    with duckdb.connect(".canon/runs.duckdb"), ThreadPoolExecutor(9) as pool:
        replies = list(pool.map(lambda request: client.request(*request[:2], json=request[2]), requests))
    assert {(reply.status_code, reply.json()["error"]["code"]) for reply in replies} == {(503, "store_busy")}
    assert client.post("/api/v1/ask", json=ASK).json()["status"] == "completed"
    canon("validate", "db", exits=0)


def test_a_client_that_hangs_up_leaves_no_traceback(serve, capfd):
    client = serve()
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        head = "POST /api/v1/ask HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\nExpect: 100-continue\r\n\r\n"
        connection.sendall(head.encode())
        assert b"100 Continue" in connection.recv(100)
        connection.sendall(b'{"docs"')
    assert client.post("/api/v1/ask", json=ASK).status_code == 200
    assert "Traceback" not in capfd.readouterr().err

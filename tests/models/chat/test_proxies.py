"""A proxy on loopback, in HTTP and in SOCKS5. Whatever it is asked for, it leads to one scripted server."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest

from canon.models.chat.access import find_access
from canon.models.chat.wire import Provider
from tests.scripted_model import ScriptedModel

BEHIND_THE_PROXY = "http://model.invalid"


class Relay(BaseRequestHandler):
    def handle(self):
        client = self.request
        self.server.connections += 1
        if client.recv(1, socket.MSG_PEEK) == b"\x05":
            for answer in self.server.handshake:
                client.recv(512)
                client.sendall(answer)
        with socket.create_connection(("127.0.0.1", self.server.target)) as target, suppress(ConnectionError):
            while data := (source := select.select([client, target], [], [])[0][0]).recv(65536):
                (target if source is client else client).sendall(data)


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def proxy(model, monkeypatch):
    """No other name is looked up, so a request that misses the proxy goes nowhere."""
    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        assert host in ("127.0.0.1", "localhost")
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads, server.connections, server.target = True, 0, urlsplit(model.url()).port
        server.handshake = (b"\x05\x00", b"\x05\x00\x00\x01" + bytes(6))
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


SETTINGS = pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5")])


@SETTINGS
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_model_on_this_machine_is_reached_directly(ask, model, proxy, monkeypatch, wire, variable, scheme, host):
    monkeypatch.setenv(variable, f"{scheme}://{proxy.address}")
    out = ask(model.url(wire).replace("127.0.0.1", host), wire)

    assert (out["status"], model.calls, proxy.connections) == ("completed", 1, 0)


@pytest.mark.parametrize(
    ("host", "is_loopback"),
    [("[::1]", True), ("127.0.0.2", True), ("0.0.0.0", True), ("LLM.localhost.", True), ("localhost.invalid", False)],
)
def test_loopback_has_many_spellings(host, is_loopback):
    assert find_access(Provider.OPENAI, f"http://{host}:8080/v1").is_loopback == is_loopback


@SETTINGS
def test_a_model_elsewhere_is_reached_through_the_proxy(ask, model, proxy, monkeypatch, wire, variable, scheme):
    monkeypatch.setenv(variable, f"{scheme}://{proxy.address}")
    out = ask(f"{BEHIND_THE_PROXY}/{scheme}", wire)

    assert (out["status"], model.calls, proxy.connections) == ("completed", 1, 1)


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(ask, proxy, monkeypatch, wire):
    monkeypatch.setenv("ALL_PROXY", f"socks4://me:hunter2@{proxy.address}")
    out = ask(f"{BEHIND_THE_PROXY}/unusable", wire)

    assert (out["status"], out["error"]["code"], "hunter2" in str(out)) == ("interrupted", "chat_blocked", False)
    assert "ALL_PROXY" in out["error"]["message"]


@pytest.mark.parametrize("answer", [b"\x05\xff", b"HTTP/1.1 400 Bad Request\r\n\r\n"], ids=["refuses", "is not SOCKS"])
def test_a_proxy_that_lets_nothing_through_interrupts_the_run(ask, proxy, monkeypatch, wire, answer):
    proxy.handshake = (answer,)
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    out = ask(f"{BEHIND_THE_PROXY}/closed-{len(answer)}", wire)

    assert (out["status"], out["error"]["code"]) == ("interrupted", "chat_unreachable")
    assert "proxy" in out["error"]["message"]


def test_a_first_download_goes_through_a_socks_proxy(canon_process, model, proxy):
    """The scripted server is no hub, and says so with HTTP 501."""
    hub = {"HF_ENDPOINT": model.url("anthropic"), "HF_HOME": "hub", "CANON_MODEL_DIR": "models"}
    outcome = canon_process("models", "pull", "--json", ALL_PROXY=f"socks5://{proxy.address}", **hub)

    assert (outcome.error_code, proxy.connections > 0, "501" in outcome.err) == ("model_unavailable", True, True)

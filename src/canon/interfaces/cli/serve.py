"""`serve`."""

import socket
import threading
from pathlib import Path
from typing import Annotated

import typer

from canon.core.errors import CanonError, ContractError
from canon.interfaces.cli import terminal
from canon.interfaces.cli.terminal import AsJson, BaseUrl, DbPath


def serve(
    host: Annotated[str, typer.Option(help="Any but a loopback address needs --tokens.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    data_root: Annotated[
        Path | None, typer.Option(help="The folder that requests may read. By default the working one.")
    ] = None,
    tokens: Annotated[Path | None, typer.Option(help="A JSON file of tokens, with their tenants and owners.")] = None,
    key: Annotated[Path | None, typer.Option(help="Sign bundles with this private key (NAME.key).")] = None,
    reader: Annotated[str | None, typer.Option(help="The default reader, and the only chat model on offer.")] = None,
    base_url: BaseUrl = None,
    open_page: Annotated[bool, typer.Option("--open", help="Open the workspace in the browser.")] = False,
    db_path: DbPath = None,
    as_json: AsJson = False,
) -> None:
    import webbrowser

    from canon.core.records import without_none
    from canon.core.settings import settings
    from canon.interfaces.http import listen
    from canon.interfaces.http.guard import is_loopback
    from canon.interfaces.http.server import Server

    flags = {"db_path": db_path, "data_root": data_root, "tokens_path": tokens, "signing_key_path": key}
    named = flags | {"server_reader": reader, "server_base_url": base_url}
    server = Server(settings().but(**without_none(named)))
    if not (server.tokens or is_loopback(host)):
        raise ContractError("tokens_needed", f"Anyone could call a server on {host}. Give --tokens, or drop --host.")
    with _listening(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        root = server.access.root

        def ready() -> None:
            terminal.tell(as_json, {"url": url, "data_root": root}, f"Serving {root} at {url}")
            if open_page:  # Some browsers do not return until they are closed.
                here = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
                threading.Thread(target=webbrowser.open, args=(here,), daemon=True).start()

        listen(server, listener, ready)


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        message = f"Cannot listen on {host}, port {port}: {error.strerror}. Give another --host or --port."
        raise CanonError("cannot_listen", message) from error
    # Connections inherit this. Without it, a reply's body waits some 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

"""`keygen` and `verify`, which need no store."""

from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from canon.app import bundles, keys
from canon.interfaces.cli import terminal
from canon.interfaces.cli.terminal import AsJson


def keygen(
    out: Annotated[Path, typer.Option("--out", metavar="NAME", help="NAME.key and NAME.pub are written.")],
    as_json: AsJson = False,
) -> None:
    pair = keys.keygen(out)
    private = f"Wrote {pair.private_key}, which signs. Keep it secret."
    public = f"Wrote {pair.public_key}, which verifies. Give it to others, apart from any bundle."
    terminal.tell(as_json, pair, private, public, f"Key: {pair.key_id}")


def verify(
    bundle: Annotated[Path, typer.Argument(help="A .zip file that `canon export` wrote.")],
    key: Annotated[Path | None, typer.Option("--key", help="It has to be signed by this key (NAME.pub).")] = None,
    as_json: AsJson = False,
) -> None:
    proof = bundles.verify(bundle, key)
    if as_json:
        terminal.print_json({"status": "ok"} | proof.to_json())
        return
    verdict = Text("Verified.", "bold green") if key else Text("Consistent, but of unknown origin.", "bold yellow")
    terminal.say(verdict + terminal.plain(f" Run {proof.run_id}, {proof.run_status}."))
    for title, lines in (("Proved", proof.proved), ("Not proved", proof.not_proved)):
        terminal.say("", Text(title, "bold"), *(f"- {line}" for line in lines))
    terminal.say("", f"Chain head: {proof.chain_head}")

"""`keygen`, `export` and `verify`: the commands that make a run provable to an outsider."""

from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from canon.interfaces.cli import terminal
from canon.interfaces.cli.inspect import open_store
from canon.interfaces.cli.run_options import Force
from canon.interfaces.cli.terminal import AsJson, DbPath, RunId, Tenant


def keygen(
    out: Annotated[Path, typer.Option("--out", metavar="NAME", help="NAME.key and NAME.pub are written.")],
    as_json: AsJson = False,
) -> None:
    """Make a key pair for signing bundles."""
    from canon.app import keys

    pair = keys.keygen(out)
    private = f"Wrote {pair.private_key}, which signs. Keep it secret."
    public = f"Wrote {pair.public_key}, which verifies. Give it to others, apart from any bundle."
    terminal.tell(as_json, pair, private, public, f"Key: {pair.key_id}")


def export(
    run_id: RunId,
    out: Annotated[Path, typer.Option("--out", help="The .zip file to write.")],
    key: Annotated[Path | None, typer.Option("--key", help="Sign with this private key (NAME.key).")] = None,
    force: Force = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Write a run, its report and its cited documents as a bundle that anyone can verify."""
    from canon.app import bundles
    from canon.app.keys import private_key
    from canon.app.outputs import Output
    from canon.interfaces.report import render

    signer = private_key(key) if key else None
    proof = bundles.export(
        open_store(db_path, tenant_id).open(run_id), Output(out, (".zip",), force, (key,)), render, signer
    )
    if as_json:
        said = proof.model_dump(mode="json", include={"run_id", "chain_head", "key_id", "documents", "withheld"})
        terminal.print_json({"path": out, **said})
        return
    terminal.say(
        f"Wrote {out}: run {proof.run_id}, {proof.run_status}.",
        f"Cited documents, enclosed whole: {len(proof.documents):,}. Others, by name and digest: {proof.withheld:,}.",
        f"Signed with the key {proof.key_id}." if key else "It is unsigned. To sign it, give --key.",
    )


def verify(
    bundle: Annotated[Path, typer.Argument(help="A .zip file that `canon export` wrote.")],
    key: Annotated[Path | None, typer.Option("--key", help="It has to be signed by this key (NAME.pub).")] = None,
    as_json: AsJson = False,
) -> None:
    """Check a bundle with no store, model or network, and say what that proves."""
    from canon.app import bundles

    proof = bundles.verify(bundle, key)
    if as_json:
        terminal.print_json({"status": "ok"} | proof.to_json())
        return
    verdict = Text("Verified.", "bold green") if key else Text("Consistent, but of unknown origin.", "bold yellow")
    terminal.say(verdict + terminal.plain(f" Run {proof.run_id}, {proof.run_status}."))
    for title, lines in (("Proved", proof.proved), ("Not proved", proof.not_proved)):
        terminal.say("", Text(title, "bold"), *(f"- {line}" for line in lines))
    terminal.say("", f"Chain head: {proof.chain_head}")

"""The commands that make a run provable to an outsider, and that say when it no longer holds."""

from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from canon.interfaces.cli import shell
from canon.interfaces.cli.looking import open_store
from canon.interfaces.cli.shell import AsJson, DbPath, Docs, RunId, Tenant


def keygen(
    out: Annotated[Path, typer.Option("--out", help="A name. NAME.key and NAME.pub are written.")],
    as_json: AsJson = False,
) -> None:
    """Make a key pair for signing bundles."""
    from canon.application import keys

    pair = keys.keygen(out)
    if as_json:
        shell.print_json(pair)
    else:
        shell.say(
            f"Wrote {pair.private_key}, which signs. Keep it secret.",
            f"Wrote {pair.public_key}, which verifies. Give it to others, apart from any bundle.",
            f"Key: {pair.key_id}",
        )


def export(
    run_id: RunId,
    out: Annotated[Path, typer.Option("--out", help="The .zip file to write.")],
    key: Annotated[Path | None, typer.Option("--key", help="Sign with this private key (NAME.key).")] = None,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Write a run, its report and its cited documents as a bundle that anyone can verify."""
    from canon.application import export as exporting
    from canon.application.keys import private_key
    from canon.interfaces.report import render

    signer = private_key(key) if key else None
    proof = exporting.export(open_store(db_path, tenant_id).open(run_id), out, render, signer)
    if as_json:
        said = proof.model_dump(mode="json", include={"run_id", "chain_head", "key_id", "documents", "withheld"})
        shell.print_json({"path": out, **said})
        return
    shell.say(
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
    from canon.application import verify as verifying

    proof = verifying.verify(bundle, key)
    if as_json:
        shell.print_json({"status": "ok"} | proof.to_json())
        return
    verdict = Text("Verified.", "bold green") if key else Text("Consistent, but of unknown origin.", "bold yellow")
    shell.say(verdict + shell.plain(f" Run {proof.run_id}, {proof.run_status}."))
    for title, lines in (("Proved", proof.proved), ("Not proved", proof.not_proved)):
        shell.say("", Text(title, "bold"), *(f"- {line}" for line in lines))
    shell.say("", f"Chain head: {proof.chain_head}")


def impact(
    docs: Docs,
    dataset_id: Annotated[
        str | None, typer.Option(help="The dataset's id in the store. By default DOCS' name.")
    ] = None,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Say which stored results a change of documents touches, with no model. Exits 1 if any needs review."""
    from canon.application import impact as watching
    from canon.application.options import Options
    from canon.interfaces.cli.show_impact import show_impact

    with shell.progress_bar() as progress:
        found = watching.impact(docs, dataset_id, Options(db_path, tenant_id, progress=progress))
    shell.print_json(found) if as_json else show_impact(found, docs)
    for warning in found.warnings:
        shell.warn(warning)
    raise typer.Exit(1 if found.needs_review else 0)

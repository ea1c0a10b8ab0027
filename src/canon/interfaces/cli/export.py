"""`export`."""

from pathlib import Path
from typing import Annotated

import typer

from canon.app import bundles
from canon.app.keys import private_key
from canon.app.outputs import Output
from canon.interfaces.cli import terminal
from canon.interfaces.cli.run_options import Force
from canon.interfaces.cli.running import open_store
from canon.interfaces.cli.terminal import AsJson, DbPath, RunId, Tenant
from canon.interfaces.report import render


def export(
    run_id: RunId,
    out: Annotated[Path, typer.Option("--out", help="The .zip file to write.")],
    key: Annotated[Path | None, typer.Option("--key", help="Sign with this private key (NAME.key).")] = None,
    force: Force = False,
    db_path: DbPath = None,
    tenant_id: Tenant = None,
    as_json: AsJson = False,
) -> None:
    signer = private_key(key) if key else None
    proof = bundles.export(
        open_store(db_path, tenant_id).open(run_id), Output(out, (".zip",), force, (key,)), render, signer
    )
    if as_json:
        said = proof.model_dump(
            mode="json", include={"run_id", "chain_head", "key_id", "documents", "withheld", "notes", "folder"}
        )
        terminal.print_json({"path": out, **said})
        return
    terminal.say(
        f"Wrote {out}: run {proof.run_id}, {proof.run_status}.",
        f"Cited documents, enclosed whole: {len(proof.documents):,}. Others, by name and digest: {proof.withheld:,}.",
        f"Whoever gets it can also read the reviewers' names, their notes ({proof.notes:,}), the answers that they "
        f"corrected, every question, and the folder's path, {proof.folder}.",
        "To send only the results and their quotes, use `canon report`.",
        f"Signed with the key {proof.key_id}." if key else "It is unsigned. To sign it, give --key.",
    )

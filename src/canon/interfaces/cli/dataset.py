"""`canon dataset`: what Canon reads in a folder, and what a search finds there."""

import sys
from collections import Counter
from typing import Annotated

import typer

from canon.app import dataset_preview as preview
from canon.app.dataset_preview import listing, open_dataset
from canon.index.contract import Contract, Mode
from canon.interfaces.cli import terminal
from canon.interfaces.cli.show_result import citation_view
from canon.interfaces.cli.terminal import AsJson, Docs, Exclude, Include

app = typer.Typer()

_LISTED = 50


@app.command()
def scan(docs: Docs, include: Include = None, exclude: Exclude = None, as_json: AsJson = False) -> None:
    """List the documents, what was skipped and why, and the dataset's hash."""
    with terminal.progress_bar() as progress:
        dataset = open_dataset(docs, include, exclude, progress)
    if as_json:
        terminal.print_json(listing(dataset))
        return
    formats = Counter(entry.format for entry in dataset.entries.values())
    kinds = ", ".join(f"{count:,} {name}" for name, count in formats.most_common())
    terminal.say(
        f"Documents: {len(dataset.sources):,} ({kinds})", *(f"  {source}" for source in dataset.sources[:_LISTED])
    )
    if len(dataset.sources) > _LISTED:
        terminal.say(f"  and {len(dataset.sources) - _LISTED:,} more, which --json lists")
    if dataset.skipped:
        terminal.say(f"Skipped: {len(dataset.skipped):,}")
        terminal.say(*(f"  {item.source} ({item.reason}): {item.detail}" for item in dataset.skipped))
    terminal.say(f"Language: {dataset.language}", f"Hash: {dataset.hash}")
    for warning in dataset.warnings:
        terminal.warn(warning)


@app.command()
def text(
    docs: Docs,
    source: Annotated[str, typer.Argument(help="A document, as a citation or `dataset scan` names it.")],
    as_json: AsJson = False,
) -> None:
    """Print the text that a document's spans point into. Into a pipe or a file, it goes byte for byte."""
    with terminal.progress_bar() as progress:
        document = open_dataset(docs, None, None, progress).document(source)
    if as_json:
        terminal.print_json(
            document.outline.model_dump(mode="json", exclude={"blocks", "boxes"}) | {"text": document.text.decode()}
        )
    elif sys.stdout.isatty():
        terminal.say(document.text.decode().replace("\r\n", "\n"))
    else:
        sys.stdout.buffer.write(document.text)
        sys.stdout.buffer.flush()


@app.command()
def search(
    docs: Docs,
    query: Annotated[str, typer.Argument(help="Words, or a question.")],
    mode: Annotated[Mode, typer.Option(help="lexical (by words), dense (by meaning) or hybrid.")] = Mode.LEXICAL,
    top_k: Annotated[int, typer.Option(min=1, max=1000, help="How many passages at most.")] = 5,
    scope: Annotated[str | None, typer.Option(help="A source, a folder or a glob to search in.")] = None,
    include: Include = None,
    exclude: Exclude = None,
    as_json: AsJson = False,
) -> None:
    """Show the best passages for a query, and why each ranked."""
    with terminal.progress_bar() as progress:
        dataset = preview.open_dataset(docs, include, exclude, progress)
        found = preview.search(dataset, query, Contract(mode=mode, top_k=top_k), scope, progress)
    if as_json:
        passages = [passage.to_json() for passage in found]
        terminal.print_json(
            {"dataset_hash": dataset.hash, "mode": mode, "passages": passages, **preview.omissions(dataset)}
        )
        return
    for passage in found:
        parts = " + ".join(f"{name} {part:.2f}" for name, part in passage.why.items())
        terminal.say(citation_view(passage.citation, f"score {passage.score:.2f} = {parts}"))
    if not found:
        terminal.say("No passage matches the query.")
    if dataset.skipped:
        terminal.warn(f"Not searched: {len(dataset.skipped):,} skipped, which `canon dataset scan` lists.")

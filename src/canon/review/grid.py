"""Drawing a run's grid, and bringing it up to date with later decisions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from canon.audit.decisions import Decisions
from canon.core.errors import CanonError
from canon.record.each import steps_in_input_order
from canon.record.erasure import ERASURE
from canon.record.formulas import input_steps
from canon.record.header import RunMode
from canon.record.review import ReviewState, ReviewSummary
from canon.review.cells import cell_of
from canon.review.results import Reviewed, in_order
from canon.store.cells import Cell
from canon.store.grids import Grid, is_up_to_date, is_worth_keeping, keep_grid, kept_grid, last_head
from canon.store.results import Result
from canon.store.run import StoredRun


def grid_of(run: StoredRun, earlier: Grid | None = None) -> Grid:
    """As the review now stands. Of `earlier`, or of the grid that is kept, only what has changed is drawn again."""
    if (earlier := earlier or kept_grid(run)) and is_up_to_date(earlier, run):
        return earlier
    entries = run.read_entries(None)
    if not earlier or not earlier.follows(entries) or any(one.kind == ERASURE for one in entries[earlier.entries :]):
        return keep_grid(run, _drawn(Decisions(run, entries)), entries)
    if len(entries) == earlier.entries:
        return earlier
    return keep_grid(run, _redrawn(earlier, Decisions(run, entries)), entries)


def prepare_grid(run: StoredRun) -> None:
    """For a caller who has the run in memory, so that whoever opens it next need not read it."""
    if is_worth_keeping(run):
        with suppress(CanonError):  # The caller's own work is done, and the next to open the run is told.
            grid_of(run)


def results_in(cells: Sequence[Cell], run: StoredRun, grid: Grid) -> Iterator[Result]:
    """The whole results behind some cells of the grid, in their order."""
    reviewed = Reviewed(run, Decisions(run, run.read_entries(None)[: grid.entries]))
    steps = [cell.step for cell in cells]
    return in_order(steps, reviewed.at(set(steps)))


def grid_problems(run: StoredRun) -> Iterator[str]:
    kept = kept_grid(run)
    if not kept or not kept.follows(entries := run.read_entries(None)):
        return
    try:
        if kept.but(checksum=None) != _drawn(Decisions(run, entries[: kept.entries])):
            yield f"the grid kept for it is not what its record gives. Delete the folder {run.store_path}.grids"
    except CanonError as error:
        yield error.message


def changed_steps(before: Decisions, now: Decisions) -> set[int]:
    """Those that show or are offered another decision, and the formulas that rest on them."""
    plan = now.run.header.plan
    changed = {index for index, _ in before.heads.items() ^ now.heads.items()}
    if now.run.header.reworded:
        changed.update(step.index for step in plan.steps if before.on_reworded(step) != now.on_reworded(step))
    formulas = input_steps(plan)
    while resting := {index for index, inputs in formulas.items() if not changed.isdisjoint(inputs)} - changed:
        changed |= resting
    return changed


def _drawn(decisions: Decisions) -> Grid:
    run = decisions.run
    reviewed, history = Reviewed(run, decisions), run.history()
    cells, documents, has_approvals = {}, dict[str, str](), False
    for record in history.steps_so_far():
        if run.summary.mode is not RunMode.DRY_RUN:
            cells[record.step.index] = cell_of(reviewed.result(record))
            documents |= record.seen
            has_approvals |= record.review.approval is not None
    listed = tuple(cells[step.index] for step in steps_in_input_order(run.header.plan) if step.index in cells)
    return Grid(
        cells=listed,
        review=_summary(reviewed, listed),
        standing=run.standing,
        documents=documents,
        has_approvals=has_approvals or any(verdict.approval for verdict in history.flow.values()),
        entries=len(decisions.entries),
        ledger_head=last_head(decisions.entries),
    )


def _redrawn(grid: Grid, now: Decisions) -> Grid:
    reviewed, changed = Reviewed(now.run, now), changed_steps(now.refreshed(now.entries[: grid.entries]), now)
    new = {result.step_index: cell_of(result) for result in reviewed.at(changed)}
    cells = tuple(new.get(cell.step, cell) for cell in grid.cells)
    ledger = {"entries": len(now.entries), "ledger_head": last_head(now.entries)}
    return grid.but(cells=cells, review=_summary(reviewed, cells), **ledger)


def _summary(reviewed: Reviewed, cells: tuple[Cell, ...]) -> ReviewSummary:
    counts = Counter(cell.state for cell in cells)
    return reviewed.summary().but(states={state: counts[state] for state in ReviewState})

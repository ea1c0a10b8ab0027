"""Where each step of a plan stands in a grid of documents by questions."""

from canon.core.records import Record
from canon.interfaces.report.wording import natural
from canon.record.plan import ExecutionPlan


class Matrix(Record):
    questions: list[str]
    rows: list[tuple[str, list[int | None]]]
    """Each scope, in natural order, with the index of its step for each question."""

    @classmethod
    def of(cls, plan: ExecutionPlan) -> "Matrix | None":
        """There is one where a question is put to more than one document, and most cells are asked for."""
        cells: dict[str, dict[tuple[str, str], int]] = {}
        columns: dict[tuple[str, str], None] = {}
        for step in plan.steps:
            if step.subject.text and step.subject.scope and step.uses in ("answer", "check"):
                columns[column := (step.uses, step.subject.text)] = None
                cells.setdefault(step.subject.scope, {}).setdefault(column, step.index)
        asked = sum(map(len, cells.values()))
        if asked <= len(columns) or asked < len(columns) * len(cells) / 2:
            return None
        rows = [(scope, list(map(cells[scope].get, columns))) for scope in sorted(cells, key=natural)]
        return cls(questions=[text for _, text in columns], rows=rows)

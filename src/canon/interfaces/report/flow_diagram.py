"""Where the boxes and arrows of a flow's picture go."""

from dataclasses import dataclass
from typing import NamedTuple

from canon.record.plan import ExecutionPlan, Task

WIDTH, HEIGHT = 200, 70
_ACROSS, _DOWN = WIDTH + 20, HEIGHT + 36


class Node(NamedTuple):
    x: int
    y: int
    task: Task | None
    """None for the documents, which come first, and for the policy's decision, which comes last."""


@dataclass(frozen=True)
class Picture:
    width: int
    height: int
    boxes: list[Node]
    arrows: list[str]
    """SVG paths."""


def draw(plan: ExecutionPlan) -> Picture:
    """Each task stands one row below the lowest that it needs."""
    depths: dict[str, int] = {}
    rows: dict[int, list[Task]] = {}
    for task in plan.tasks:
        depths[task.agent] = 1 + max((depths[need] for need in task.needs), default=0)
        rows.setdefault(depths[task.agent], []).append(task)
    width = _ACROSS * max(map(len, rows.values()), default=1)
    boxes = {
        task.agent: Node((width - _ACROSS * len(row)) // 2 + _ACROSS * column + 10, _DOWN * depth, task)
        for depth, row in rows.items()
        for column, task in enumerate(row)
    }
    first, last = (Node((width - WIDTH) // 2, _DOWN * depth, None) for depth in (0, len(rows) + 1))
    needed = {need for task in plan.tasks for need in task.needs}
    links = [(boxes[need], boxes[task.agent]) for task in plan.tasks for need in task.needs]
    links += [(first, boxes[task.agent]) for task in plan.tasks if not task.needs]
    links += [(box, last) for agent, box in boxes.items() if agent not in needed]
    return Picture(width, last.y + HEIGHT, [first, *boxes.values(), last], [_arrow(*link) for link in links])


def _arrow(above: Node, below: Node) -> str:
    """One that skips a row runs down the gap beside its box, and not behind the boxes between."""
    start, end, top, bottom = above.x + WIDTH // 2, below.x + WIDTH // 2, above.y + HEIGHT, below.y
    side = above.x + WIDTH + 9 if below.y - above.y > _DOWN else start
    return f"M{start} {top}v12H{side}V{bottom - 20}H{end}V{bottom}"

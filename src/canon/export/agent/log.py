"""One line for each role's turn, for log collectors. The trace is the record."""

import logging
from pathlib import Path

from canon.agent.config import Logging
from canon.agent.trace import RunTrace
from canon.core.canonical import encode
from canon.core.errors import CanonError


def write_log(trace: RunTrace, config: Logging) -> None:
    if not config.log_dir:
        return
    lines = []
    for entry in trace.entries:
        level = "info" if entry.status == "success" else "error"
        if logging.getLevelName(level.upper()) >= logging.getLevelName(config.log_level.upper()):
            event = {"time": entry.end_time, "level": level, "run_id": trace.run_id, "node": entry.node}
            event |= {"status": entry.status} | ({"error": entry.error.code} if entry.error else {})
            lines.append(encode(event).decode() if config.structured_logging else " ".join(event.values()))
    path = Path(config.log_dir, config.log_file_name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as log:
            log.writelines(f"{line}\n" for line in lines)
    except OSError as error:
        raise CanonError("cannot_write", f"Cannot write the log {path}: {error.strerror}.") from error

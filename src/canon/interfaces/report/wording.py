"""Messages and names, made fit for someone who has never seen a command line."""

import re
from datetime import datetime

from canon.interfaces.report import labels
from canon.record.header import SkippedFile
from canon.record.output import Failure

_ASK_FOR_HELP = "Tell whoever looks after Canon for you."
_PLAIN = {
    "unauthorized": "Canon does not know this token. Check that you copied all of it.",
    "token_expired": "Your token has expired. Ask for a new one.",
    "forbidden": f"This Canon answers only on its own computer. {_ASK_FOR_HELP}",
    "wrong_tenant": "That belongs to another team.",
    "outside_data_root": "That folder is not among those that are open to you.",
    "unknown_run": "There is no such review. The link may be incomplete, or belong to another team.",
    "ambiguous_run": "The link is incomplete.",
    "bad_approval": "A decision needs your name.",
    "stale_approval": "This review has moved on since you looked at it. Read it again before you decide.",
    "run_alive": "Someone else is working on this review right now.",
    "run_unfinished": "This review has to finish first.",
    "not_waiting": "This review is not waiting for a decision.",
    "not_offered": "This needs a step or a model that is not offered here.",
    "plan_changed": "The documents or the steps have changed since this review began, so it cannot go on.",
    "queue_full": "Canon is busy with other reviews. Try again in a minute.",
    "rate_limited": "Canon has had too many requests from you. Try again in a minute.",
    "server_stopping": "Canon was shut down. The review goes on when Canon is started again.",
    "interrupted": "It was stopped by hand.",
    "internal_error": f"Something went wrong in Canon. {_ASK_FOR_HELP}",
    "store_failed": f"Canon cannot use its records right now. {_ASK_FOR_HELP}",
    "record_damaged": f"The record of this review is damaged. {_ASK_FOR_HELP}",
}
_FOLDERS = re.compile(r"(?<![\w:/.])(?:/|[A-Z]:\\)(?:[^\s/\\]+[/\\])+")
_SETTING = re.compile(r" \((?:CANON|RAR)_\w+\)")
_FOR_PROGRAMMERS = re.compile(r"\s--[a-z]|\bcanon [a-z]|\bCANON_|\bpip install")
_OBJECTION = re.compile(r"\b(\w+) (?:failed|skipped) \(")
_CONTROLS = re.compile("[\0-\x08\x0e-\x1f]")
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")

_SKIPPED = {
    "no_text": "It has no text",
    "encrypted": "It is locked with a password",
    "damaged": "It is damaged",
    "too_large": "It is too large",
    "unsupported": "Canon does not read this kind of file",
    "unreadable": "It could not be opened",
    "link": "It is a shortcut",
    "duplicate": "It is there twice",
    "own_output": "It is no source",
}
_REMEDIES = {"encrypted": "Save a copy without one.", "damaged": "Open it and save it again, or ask for another copy."}
"""They stand in place of the detail, which is a parser's own message."""


def plain(message: str, code: str = "") -> str:
    """Without folders, settings, the names of checks, and advice that needs a command line."""
    if code in _PLAIN:
        return _PLAIN[code]
    message = _OBJECTION.sub(_objection, _SETTING.sub("", _FOLDERS.sub("", message)))
    first, *rest = re.split(r"(?<=\.) ", message.replace("The policy escalated:", "The rules refer this to a person:"))
    return " ".join([first, *(sentence for sentence in rest if not _FOR_PROGRAMMERS.search(sentence))])


def _objection(found: re.Match[str]) -> str:
    return f"the check “{labels.CHECKS[found[1]]}” failed (" if found[1] in labels.CHECKS else found[0]


def cause(failure: Failure | None) -> str:
    return plain(failure.message, failure.code) if failure else ""


def why_skipped(file: SkippedFile) -> str:
    reason = _SKIPPED.get(file.reason, file.reason)
    if file.reason in _REMEDIES:
        return f"{reason}. {_REMEDIES[file.reason]}"
    return plain(f"{reason}: {file.detail.removesuffix('.')}." if file.detail else f"{reason}.")


def day_of(timestamp: str) -> str:
    """In this machine's time zone."""
    at = datetime.fromisoformat(timestamp).astimezone()
    return f"{at.day} {at:%B %Y}"


def visible(text: str) -> str:
    """A control character is shown by its picture, such as ␛, and one that turns text around by its number."""
    if text.isprintable():
        return text
    text = _CONTROLS.sub(lambda found: chr(0x2400 + ord(found[0])), text)
    return _DIRECTION_CONTROLS.sub(lambda found: f"[U+{ord(found[0]):X}]", text)


def natural(name: str) -> tuple[list[str], str]:
    """A key that puts `lease-2` before `lease-10`."""
    return [part.zfill(20) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", name.casefold()))], name

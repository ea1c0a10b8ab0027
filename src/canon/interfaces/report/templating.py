"""The templates, set up so that text from a user or a document can only ever be text."""

import hashlib
import json
import re
from base64 import b64encode
from datetime import datetime
from functools import cache, partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from canon.core.phrases import counted
from canon.core.seals import IMPRINT
from canon.interfaces.report import labels, quotes, wording
from canon.review.doubt import chain, doubt, gap_label, silence


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "cause": wording.cause,
        "counted": counted,
        "doubt": doubt,
        "chain": chain,
        "gap_label": gap_label,
        "silence": silence,
        "name_parts": re.compile(r"(/|\.\w+$)").split,
        "plain": wording.plain,
        "why_skipped": wording.why_skipped,
        "csp_hash": _csp_hash,
        "figure": "{:,}".format,
        "moment": _moment,
        "pretty": partial(json.dumps, indent=2, ensure_ascii=False),
        "words": str.split,
    }
    environment.globals.update(
        IMPRINT=IMPRINT, labels=labels, cut_at_mark=quotes.cut_at_mark, brief_sections=quotes.brief_sections
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def _visible(value: object) -> object:
    return wording.visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _csp_hash(content: str) -> Markup:
    return Markup("'sha256-%s'") % b64encode(hashlib.sha256(content.encode()).digest()).decode()


def _moment(timestamp: str) -> str:
    at = datetime.fromisoformat(timestamp)
    return f"{at.day} {at:%B %Y, %H:%M} UTC"

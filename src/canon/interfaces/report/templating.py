"""The templates, set up so that text from a user or a document can only ever be text."""

import hashlib
import json
import re
from base64 import b64encode
from datetime import datetime
from functools import cache, partial

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from canon.interfaces.report import labels, quotes

_CONTROLS = re.compile("[\0-\x08\x0e-\x1f]")


@cache
def templates(*packages: str) -> Environment:
    """The report's templates, and those in the `templates` folder of these packages, which may extend base.html."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, __package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "counted": _counted,
        "csp_hash": _csp_hash,
        "figure": "{:,}".format,
        "moment": _moment,
        "pretty": partial(json.dumps, indent=2, ensure_ascii=False),
        "words": str.split,
    }
    environment.globals.update(labels=labels, cut_at_mark=quotes.cut_at_mark, brief_sections=quotes.brief_sections)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def _visible(value: object) -> object:
    """A control character is shown by its Unicode picture, such as ␛."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _CONTROLS.sub(lambda found: chr(0x2400 + ord(found[0])), value)
    return value


def _csp_hash(content: str) -> Markup:
    return Markup("'sha256-%s'") % b64encode(hashlib.sha256(content.encode()).digest()).decode()


def _moment(timestamp: str) -> str:
    at = datetime.fromisoformat(timestamp)
    return f"{at.day} {at:%B %Y, %H:%M:%S} UTC"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

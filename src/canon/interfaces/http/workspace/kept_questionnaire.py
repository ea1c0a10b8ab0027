"""The questionnaire that a review's questions came in. It is kept with the review, so that it can be had back."""

import shutil
from contextlib import suppress

from canon.app.options import Options
from canon.app.tenant_files import review_folder
from canon.core.errors import ContractError
from canon.core.private_files import make_folder
from canon.core.records import Record
from canon.interfaces.http.server import write_whole

_FILE, _ABOUT = "questionnaire", "questionnaire.json"


class About(Record):
    name: str
    column: str | None


def keep(run_id: str, content: bytes, given: About, options: Options) -> None:
    write_whole(review_folder(options, run_id) / _FILE, content)
    write_whole(review_folder(options, run_id) / _ABOUT, given)


def about(run_id: str, options: Options) -> About | None:
    with suppress(FileNotFoundError):
        return About.model_validate_json((review_folder(options, run_id) / _ABOUT).read_bytes())
    return None


def content(run_id: str, options: Options) -> bytes:
    if about(run_id, options) is None:
        raise ContractError("unknown_item", "No questionnaire is kept with this review.")
    return (review_folder(options, run_id) / _FILE).read_bytes()


def hand_on(earlier: str, later: str, options: Options) -> None:
    if about(earlier, options):
        make_folder(folder := review_folder(options, later))
        for name in (_FILE, _ABOUT):
            shutil.copy(review_folder(options, earlier) / name, folder)

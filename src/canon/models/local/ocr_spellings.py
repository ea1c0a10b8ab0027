"""A line as each of the two OCR models reads it, and which of them to believe."""

import re
from typing import NamedTuple

from canon.models.local import ocr_scripts
from canon.models.local.ocr_scripts import SQUARE, UNKNOWN

_SURE, _CERTAIN = 0.85, 0.975
DROPPED_LETTER = re.compile("[\u0370-\u052f\u1ea0-\u1ef9ơưƠƯďťľĽ]")
"""Those that PP-OCR lacks or hardly ever gives: Greek, Cyrillic, Vietnamese, and three of Czech and Slovak."""
_UNKNOWN_WORD = re.compile(rf"\S*[{UNKNOWN}{SQUARE}]\S*")


class Spelling(NamedTuple):
    text: str
    """With `UNKNOWN` for each word in a script that cannot be read."""
    positions: list[float]
    """Of each character, from 0 at the start of the line to 1 at its end."""
    confidence: float


class Spellings(NamedTuple):
    main: Spelling
    """By PP-OCR."""
    other: Spelling
    """By `ocr_scripts`, with its letters of one shape not yet told apart."""
    steps: int
    """The line's length. A letter takes two or three, and a Chinese character five."""

    @property
    def dropped(self) -> int:
        """How many letters the main model lacks, or passed over, that the other one read."""
        if self.other.confidence < _SURE or _is_square(self.main.text):
            return 0
        missing = _letter_count(self.other.text) - _letter_count(self.main.text)
        found = len(DROPPED_LETTER.findall(self.other.text))
        return found if missing > 0 or found > 2 or self.main.confidence < _SURE else 0

    def best(self, usual: str | None = None) -> Spelling:
        """`usual` is the script of its page, if that is not for the main model. A slight sign is then enough."""
        main, other = self.main, self.other
        has_lost_letters = _letter_count(other.text) > _letter_count(main.text)
        is_complete = main.confidence > _CERTAIN and _letter_count(main.text) > self.steps / 8 and not has_lost_letters
        words = other.text.split()
        if (unknown := sum(UNKNOWN in word for word in words)) and (
            not is_complete or other.confidence > max(main.confidence, _CERTAIN)
        ):
            if unknown >= len(words) / 3 or other.confidence < _SURE:
                return Spelling(UNKNOWN * (length := self.steps // 3 + 1), [0.5] * length, 0)
        elif self.dropped < 2 and not (usual and (has_lost_letters or _may_be_other_script(other.text))):
            return main
        other = self._with_whole_figures()
        # The text keeps its length, so that its positions hold.
        text = _UNKNOWN_WORD.sub(lambda word: UNKNOWN.ljust(len(word[0])), other.text)
        return other._replace(text=ocr_scripts.in_scripts(text, usual or "LATIN"))

    def _with_whole_figures(self) -> Spelling:
        """The other model's spelling. It can take two narrow digits for one, so the main model's longer figure wins."""
        letters = list(zip(self.other.positions, self.other.text, strict=True))
        digits = [pair for pair in zip(self.main.positions, self.main.text, strict=True) if pair[1].isdecimal()]
        reach = 2.5 / self.steps
        for figure in reversed(list(re.finditer(r"\d+", self.other.text))):
            start, end = figure.span()
            left = max(letters[start][0] - reach, letters[start - 1][0] if start else 0)
            right = min(letters[end - 1][0] + reach, letters[end][0] if end < len(letters) else 1)
            found = [(at, digit) for at, digit in digits if left < at < right]
            if _without_repeats("".join(digit for _, digit in found)) == _without_repeats(figure[0]):
                letters[start:end] = found if len(found) > end - start else letters[start:end]
        return self.other._replace(text="".join(text for _, text in letters), positions=[at for at, _ in letters])


def best_spellings(lines: list[Spellings]) -> list[Spelling]:
    """Of the lines of one page. Its long lines show which script its short ones are in."""
    others = "".join(line.other.text for line in lines if line.dropped > 1)
    is_other = len(others) > sum(len(line.other.text) for line in lines) / 4
    return [line.best(ocr_scripts.script_of(others) if is_other else None) for line in lines]


def _without_repeats(text: str) -> str:
    return re.sub(r"(.)\1+", r"\1", text)


def _letter_count(text: str) -> int:
    return sum(map(str.isalpha, text))


def _may_be_other_script(text: str) -> bool:
    """Whether it has a letter that the main model drops, or only letters that several scripts share."""
    return bool(DROPPED_LETTER.search(text) or (_letter_count(text) and ocr_scripts.script_of(text) is None))


def _is_square(text: str) -> bool:
    """Whether it is mostly Chinese or Japanese."""
    return len(re.findall("[\u3040-\u9fff]", text)) > max(1, len(text) / 2)

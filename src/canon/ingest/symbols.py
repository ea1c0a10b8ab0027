"""The characters that symbol fonts show in place of letters, such as the check boxes and ticks of Wingdings."""

from canon.ingest.notes import NoteMark

_FONTS = {
    "symbol": str.maketrans(
        "abcdefghiklmnopqrstuwxyzDFGLPQSW-\xa0\xa3\xa5\xac\xae\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd3\xd4\xd6\xe2\xe3\xe4\xe5",
        "αβχδεφγηικλμνοπθρστυωξψζΔΦΓΛΠΘΣΩ−€≤∞←→≥×•÷≠≈®©™√®©™∑",
    ),
    "wingdings": str.maketrans("JLlnopqrx\x9f\xa1\xa7\xa8\xd8\xdf\xe0\xe8\xfb\xfc\xfd\xfe", "☺☹●■☐☐☐☐☒•○▪☐➢←→→✗✓☒☑"),
    "wingdings 2": str.maketrans("OPQRST*\xa3\x97\x98\x99", "✗✓☒☑☒☒☐☐•●○"),
    "webdings": str.maketrans("acr", "✓☐✗"),
    "marlett": str.maketrans("abr", "✓✓✗"),
}
_PRIVATE = range(0xF020, 0xF100)
"""Word stores a symbol font's characters here."""


def from_symbol_font(text: str, font: str) -> str:
    table = _FONTS.get(font := font.lower())
    if table is None:
        return text
    codes = [ord(character) - 0xF000 * (ord(character) in _PRIVATE) for character in text]
    return "".join(
        chr(table.get(code, code)) if code in table or _is_itself(code, font) else NoteMark.SYMBOL for code in codes
    )


def _is_itself(code: int, font: str) -> bool:
    return code <= 0x20 or code > 0xFF or (font == "symbol" and (code < 0x40 or chr(code) in "[]°±"))

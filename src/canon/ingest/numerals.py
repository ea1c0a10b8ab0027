"""The numbers of list items, in the styles that word processors offer."""

_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix", 5: "v"}
_ROMAN |= {4: "iv", 1: "i"}
_CHINESE = "一二三四五六七八九"
_LARGEST = 3999


def numeral(number: int, style: str) -> str:
    """`style` is a name such as `lowerRoman` or `upper_alpha`. One that is not known gives digits."""
    name = style.lower()
    if not 0 < number <= _LARGEST:
        return str(number)
    if "roman" in name:
        text = _roman(number)
    elif "letter" in name or "alpha" in name:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif "counting" in name and name.startswith(("chinese", "japanese", "taiwanese")) and number < 100:
        tens, ones = divmod(number, 10)
        text = _CHINESE[tens - 1] * (tens > 1) + "十" * (tens > 0) + _CHINESE[ones - 1] * (ones > 0)
    elif name == "ordinal":
        text = f"{number}{'th' if number % 100 // 10 == 1 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
    else:
        text = f"{number:02}" if name == "decimalzero" else str(number)
    return text.upper() if "upper" in name else text


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN.items():
        count, number = divmod(number, value)
        text += letters * count
    return text

"""The properties that a Word paragraph or run has, from its own formatting and its styles."""

from canon.ingest.package import TRUE, Element, attribute

Properties = dict[str, Element]
"""By tag. The parts of a paragraph's numbering, `numId` and `ilvl`, are inherited one by one and so stand alone."""


class WordStyles:
    def __init__(self, root: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in root.findall("style")}
        usual = (key for key, style in self._styles.items() if attribute(style, "default") in TRUE)
        self._usual = next((key for key in usual if attribute(self._styles[key], "type") == "paragraph"), "")
        self._defaults = _own(root.find("docDefaults/rPrDefault/rPr"))
        self._known: dict[tuple[str, str], Properties] = {}

    def of(self, paragraph: Element) -> str:
        """The id of its style."""
        return attribute(paragraph.find("pPr/pStyle")) or self._usual

    def name(self, style: str) -> str:
        return (attribute(self._styles[style].find("name")) if style in self._styles else style).lower()

    def paragraph(self, paragraph: Element) -> Properties:
        return self.inherited(self.of(paragraph), "pPr") | _own(paragraph.find("pPr"))

    def run(self, formatting: Element | None, paragraph_style: str) -> Properties:
        own = _own(formatting)
        character_style = self.inherited(attribute(own.get("rStyle")), "rPr")
        return self._defaults | self.inherited(paragraph_style, "rPr") | character_style | own

    def inherited(self, style: str, group: str) -> Properties:
        if (style, group) not in self._known:
            self._known[style, group] = {}  # Ends a circle of styles that are based on each other.
            if (found := self._styles.get(style)) is not None:
                base = self.inherited(attribute(found.find("basedOn")), group)
                self._known[style, group] = base | _own(found.find(group))
        return self._known[style, group]


def _own(group: Element | None) -> Properties:
    return {} if group is None else {str(child.tag): child for child in (*group, *group.iterfind("numPr/*"))}

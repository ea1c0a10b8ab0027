import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ingest.files import docx, paragraph, run, xlsx
from tests.ingest.office_files import odt


@pytest.mark.parametrize(
    "unseen",
    [
        "<del>30</del>",
        "<span style='TEXT-DECORATION: line-through'>30</span>",
        "<span hidden>30</span>",
        "<span class=old>30</span>",
        "<span style='visibility : hidden'><b>30</b></span>",
        "<span style='font-size:0px'>30</span>",
        "<span style='opacity:0'>30</span>",
        "<span style='position:absolute;left:-9999px'>30</span>",
        "<font color=white>30</font>",
    ],
)
def test_html_leaves_out_what_a_browser_hides_or_strikes(read, unseen):
    document = read("a.html", f"<style>/* }} */ p .old, q {{ display: none }}</style><p>Notice is {unseen}60 days.")
    assert document.text == b"Notice is 60 days.\n"
    assert document.outline.notes[0].endswith("text was left out at line 1")


@pytest.mark.parametrize(
    "page",
    [
        "<style>@media print { p { display: none } }</style><p>Seen.",
        "<style>.tab.on { display: block } .tab { display: none }</style><p class='tab on'>Seen.",
        "<div style='font-size:0'><p style='font-size:13px'>Seen.",
        "<div style='background:navy'><p style='color:#fff'>Seen.",
        "<style>p::before { display: none } p:nonsense { display: none }</style><p>Seen.",
    ],
)
def test_html_keeps_what_only_looks_hidden(texts, page):
    assert texts("a.html", page) == ["Seen."]


def test_html_shows_list_numbers_and_the_state_of_a_form(texts):
    page = "<ol type=a start=2><li>Pay.<li><p>Leave.</ol><p><input type=checkbox checked>Post <input value='by May'>"
    assert texts("a.html", page) == ["b. Pay.", "c. Leave.", "☒ Post by May"]


def test_markdown_keeps_its_bytes_and_no_passage_holds_what_is_struck_or_hidden(read):
    text = "~~Pets are allowed.~~ Notice is ~~30~~60 days. <!-- Or 9. -->\n\n"
    text += "<div hidden>\n\nFloor: 35.\n\n</div>\n\nType `~~x~~`.\n"
    document = read("a.md", text)
    assert (document.text.decode(), document.outline.offsets) == (text, "file")
    assert [(one.lead_in, one.text) for one in document.passages] == [
        *(("", "Notice is"), ("Notice is", "60 days."), ("", "Type `~~x~~`.")),
    ]
    assert document.outline.notes == (
        "hidden text was left out at lines 1 and 3",
        "struck-out text was left out at line 1",
    )


@given(
    st.lists(
        st.sampled_from(["Rent", "is due.", "may:", "\n\n", "\n- ", "\n# ", "\n| a |", " ~~old. old~~ ", "<s>old</s>"])
    )
)
def test_struck_markdown_is_in_no_passage_heading_or_lead_in(read, pieces):
    for passage in read("a.md", "Terms. " + " ".join(pieces)).passages:
        block = passage.document.slice((passage.block.sentences[0][0], passage.block.sentences[-1][1]))
        assert "old" not in block + passage.heading + passage.lead_in


@pytest.mark.parametrize(
    "sheet",
    [
        '.q:before{content:"}"} .b{display:none}',
        ".q{background:url(a;b}.png)} @media screen{.b{display:/* now */none}}",
        "p{ & .b, .c{color:rgb(254,254,254)} }",
        "[title='a,b'], .b{font-size:1pt}",
    ],
)
def test_css_is_parsed_as_a_browser_does(texts, sheet):
    assert texts("a.html", f"<style>{sheet}</style><p>Notice is <i class=b>30</i>60 days.") == ["Notice is 60 days."]


def coloured(colour, behind):
    """A file of each format whose figure has these colours."""
    table = "".join(r"\red{}\green{}\blue{};".format(*bytes.fromhex(one)) for one in (colour, behind))
    properties = f'<w:color w:val="{colour}"/><w:shd w:val="clear" w:fill="{behind}"/>'

    def paint(sheet, style):
        sheet.write_row(0, 0, ["Rent is", None, "euros."])
        sheet.write(0, 1, 900, style(font_color=f"#{colour}", bg_color=f"#{behind}"))

    return {
        "a.html": f"Rent is <b style='color:#{colour};background:#{behind}'>900</b> euros.",
        "a.docx": docx(paragraph(run("Rent is ") + run("9", properties) + run("00", properties) + run(" euros."))),
        "a.odt": odt(
            '<t:p>Rent is <t:span t:style-name="x">900</t:span> euros.</t:p>',
            x=f's:color="#{colour}" s:background-color="#{behind}"',
        ),
        "a.rtf": r"{\rtf1{\colortbl;" + table + r"}Rent is {\cf1\highlight2 900} euros.}",
        "a.xlsx": xlsx(A=[], then=paint),
    }


@pytest.mark.parametrize(
    ("colour", "behind", "shown"),
    [
        ("FFFFFF", "000080", "900 "),
        ("FFFF00", "FFFF00", ""),
        ("FEFEFE", "FFFFFF", ""),
        ("000000", "000000", "[REDACTED] "),
    ],
)
def test_every_format_has_the_same_rule_for_colours(read, colour, behind, shown):
    for name, content in coloured(colour, behind).items():
        document = read(name, content)
        assert document.passages[-1].text.replace(" |", "") == f"Rent is {shown}euros.", name
        assert bool(document.outline.notes) == (shown != "900 "), name

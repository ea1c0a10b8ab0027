import random

import pytest

from tests.ingest.files import line, lines
from tests.ingest.pages.drawing import table

HEADER = ["Entry", "Debit", "Credit"]
both_kinds = pytest.mark.parametrize("ruled", [True, False])


def named(rows, header=HEADER):
    pairs = ([f"{name}: {cell}" for name, cell in zip(header, row, strict=True) if cell] for row in rows)
    return [" ".join(" | ".join(row).split()) for row in pairs]


@both_kinds
@pytest.mark.parametrize("seed", range(6))
def test_each_value_keeps_its_column_whatever_is_empty_and_wherever_pages_break(shown, ruled, seed):
    draw = random.Random(seed)
    rows = []
    for number in range(draw.randint(12, 24)):
        amounts = [f"{draw.randint(1, 99_999):,}" for _ in range(2)]
        amounts[draw.randrange(2)] *= draw.randrange(2)
        rows.append([f"Account {chr(65 + number)}", *amounts])
    cut = draw.randint(4, len(rows) - 6)
    parts = [[HEADER, *rows[:cut]], [HEADER] * draw.randrange(2) + rows[cut:]]
    pages = [table(part, ruled=ruled) + line(f"Page {at} of 2", 280, 30) for at, part in enumerate(parts, 1)]
    assert shown(*pages)[0] == named(rows)


@both_kinds
def test_a_wrapped_cell_stays_whole(shown, ruled):
    header = ["Priority", "Description", "Response\ntime"]
    rows = [
        ["High", "The till is down in\nall branches", "30 minutes from\nthe call"],
        ["Low", "A typo\nIn print", "5 days"],
    ]
    assert shown(table([header, *rows], ruled=ruled))[0] == named(rows, header)


@both_kinds
def test_one_last_row_on_the_next_page_keeps_its_column_names(shown, ruled):
    rows = [["Hall", "10", "20"], ["Roof", "30", "40"], ["Yard", "", "60"]]
    assert shown(table([HEADER, *rows[:2]], ruled=ruled), table(rows[2:], ruled=ruled))[0] == named(rows)


@both_kinds
def test_a_new_table_on_the_next_page_has_its_own_header(shown, ruled):
    first, second = [["Hall", "10", "20"], ["Roof", "30", "40"]], [["Yard", "50", "60"], ["Gate", "70", "80"]]
    header = ["Site", "Length", "Width"]
    pages = table([HEADER, *first], ruled=ruled), table([header, *second], ruled=ruled)
    assert shown(*pages)[0] == named(first) + named(second, header)


def test_a_title_that_is_drawn_last_does_not_cut_a_table(shown):
    rows = [[name, "10", "20"] for name in ("Hall", "Roof", "Yard", "Gate")]
    pages = table([HEADER, *rows[:2]], ruled=True) + line("Ledger", y=720), table(rows[2:], ruled=True)
    assert shown(*pages)[0] == ["Ledger", *named(rows)]


def test_cells_at_the_edge_of_each_page_are_no_running_head(shown):
    rows = [[f"Site {chr(65 + at)}", "Open", "1"] for at in range(24)]
    pages = [table([HEADER] * (not at) + rows[at : at + 8], y=785, pad=2) for at in (0, 8, 16)]
    by_column = ["".join(sorted(page.splitlines(True), key=lambda text: int(text.split()[4]))) for page in pages]
    assert shown(*by_column)[0] == named(rows)


def test_close_columns_keep_their_own_names(shown):
    rows = [["title", "85.5", "86.5"], ["authors", "92.1", "93.1"]]
    header = ["Field", "Precision", "Recall"]
    assert shown(table([header, *rows], xs=(72, 200, 254, 330), pad=1))[0] == named(rows, header)


def test_small_tables_side_by_side_do_not_interleave(shown):
    def votes(x, title, yes, no, y=700):
        return line(title, x + 4, y + 2) + table([["Yes", yes], ["No", no]], (x, x + 150, x + 200), y, pad=1)

    page = votes(72, "Measure A", "1", "2") + votes(72, "Measure B", "3", "4", 640)
    page += votes(320, "Measure C", "5", "6") + votes(320, "Measure D", "7", "8", 640)
    words = " ".join(shown(page)[0]).replace(" |", "").replace(":", "")
    assert words == "Measure A Yes 1 No 2 Measure B Yes 3 No 4 Measure C Yes 5 No 6 Measure D Yes 7 No 8"


def test_the_signatures_of_two_parties_are_read_one_after_the_other(shown):
    rows = [["Tarn Ltd", "Lode Inc"], ["Name: Ana Roe", "Name: Ben Poe"], ["Title: Director", "Title: Clerk"]]
    assert " ".join(shown(table(rows, (72, 320, 540), pad=1))[0]) == " ".join(row[at] for at in (0, 1) for row in rows)


def test_a_list_with_wide_bullets_is_no_table(shown):
    page = line("Formats:", y=714) + "".join(
        lines("o", y=y) + line(text, 100, y) for y, text in [(700, "GIF"), (686, "PNG")]
    )
    assert shown(page)[0] == ["Formats:", "◦ GIF", "◦ PNG"]


def test_a_list_in_columns_has_no_header_and_ends_before_the_next_clause(shown):
    rows = [[f"Annex {at}", "-", name] for at, name in enumerate(["Prices", "Support", "Security"], 1)]
    page = table(rows, (140, 220, 280, 540), pad=1) + line("(e)", y=646) + line("Notices", 144, 646)
    assert shown(page)[0] == ["Annex 1 | - | Prices", "Annex 2 | - | Support", "Annex 3 | - | Security", "(e) Notices"]


def test_a_figure_beside_the_last_line_of_its_label_has_all_of_the_label(shown):
    rows = [["Share of the profit of", ""], ["joint ventures", "310"], ["Interest", "20"]]
    assert shown(table(rows, (72, 300, 400), pad=1))[0] == [
        "Share of the profit of joint ventures | 310",
        "Interest | 20",
    ]


def test_the_names_of_columns_that_nobody_filled_in_are_kept(shown):
    rows = [["Series", "Number of shares tendered", "Price"], ["A", "", ""], ["B", "", "7"]]
    assert "Number of shares tendered" in " ".join(shown(table(rows, ruled=True))[0])

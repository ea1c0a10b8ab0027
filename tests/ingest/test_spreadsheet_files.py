import datetime

import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from tests.ingest.files import xlsx
from tests.ingest.office_files import xls


@pytest.fixture
def rows(read):
    return lambda name, content: [one.text for one in read(name, content).passages if one.block.kind == "row"]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.125, "0.0%", "12.5%"),
        (1234.5, "[$€-2] #,##0.00", "€ 1,234.50"),
        (-1234.5, "#,##0;(#,##0)", "(1,235)"),
        (2_500_000, '0.0,,"m"', "2.5m"),
        (42, "00000", "00042"),
        (1.5, "# ?/?", "1 1/2"),
        (1.25, "[h]:mm", "30:00"),
        (45719, "d mmmm yyyy", "3 March 2025"),
        (45689, "dd/mm/yyyy", "01/02/2025 (2025-02-01)"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(rows, value, code, shown):
    book = xlsx(
        A=[["Item", "Value"], ["Fee"]], then=lambda sheet, style: sheet.write("B2", value, style(num_format=code))
    )
    assert rows("a.xlsx", book) == [f"Item: Fee | Value: {shown}"]


def test_what_a_sheet_hides_or_strikes_is_left_out_and_named(read):
    def hide(sheet, style):
        sheet.set_row(1, options={"hidden": True})
        sheet.set_column("C:C", options={"hidden": True})
        sheet.write_rich_string("B3", style(font_strikeout=True), "80", "88")
        sheet.write_formula("B4", "=B3*2", None, "")
        sheet.write_comment("A3", "Agreed.", {"author": "Ann"})

    document = read(
        "a.xlsx", xlsx(Rates=[["Role", "Rate", "Cost"], ["Old", 61, 1], ["Fitter", "", 2], ["Lead"]], then=hide)
    )
    assert [one.text for one in document.passages] == [
        *("Rates", "Role: Fitter | Rate: 88", "Role: Lead", "Comments", "Comment by Ann on “Rates!A3 Fitter”: Agreed."),
    ]
    assert [note.removeprefix("in sheet 'Rates', ").partition(";")[0] for note in document.outline.notes] == [
        "struck-out text was left out at cell B3",
        "hidden rows were not read: 2",
        "hidden columns were not read: C",
        "the file stores no value for the formula in cell B4",
    ]


def test_an_escaped_character_in_the_result_of_a_formula_is_read_as_itself(rows):
    def join(sheet, style):
        sheet.write_formula("B2", '="Mill Lane"&CHAR(13)&"York"', None, "Mill Lane_x000D_York")

    assert rows("a.xlsx", xlsx(A=[["Name", "Address"], ["Ann"]], then=join)) == ["Name: Ann | Address: Mill Lane York"]


def test_merged_cells_and_a_header_of_two_rows(rows):
    def merge(sheet, style):
        for cells, text in {"C1:D1": "2024", "E1:F1": "2025", "A3:A4": "North"}.items():
            sheet.merge_range(cells, text)

    table = [[], ["Area", "Shop", "Sales", "Cost", "Sales", "Cost"], ["", "Mill", 1, 2, 3, 4], ["", "Quay", 5, 6, 7, 8]]
    assert rows("a.xlsx", xlsx(A=table, then=merge))[-1] == (
        "Area: North | Shop: Quay | 2024 Sales: 5 | 2024 Cost: 6 | 2025 Sales: 7 | 2025 Cost: 8"
    )


def test_a_group_s_name_reaches_over_the_empty_cells_of_a_csv_header(rows):
    text = "Place,,2024,,2025,\nSite,Town,Sales,Cost,Staff,Vans\nMill,York,1,2,3,4\n"
    assert rows("a.csv", text)[0].endswith("2024 Sales: 1 | 2024 Cost: 2 | 2025 Staff: 3 | 2025 Vans: 4")


def test_a_row_of_units_joins_the_header_and_a_first_row_of_words_does_not(rows):
    assert rows("a.csv", ",2024,2023\n,£000,£000\nSales,900,800\n") == ["Sales | 2024 £000: 900 | 2023 £000: 800"]
    assert rows("a.csv", ",Basic,Pro\nAudit,No,Yes\nSeats,5,50\n")[-1] == "Seats | Basic: 5 | Pro: 50"


def test_dates_can_be_the_header(rows):
    table = [["Site", datetime.date(2025, 1, 31), datetime.date(2025, 2, 28)], ["Leeds", 4, 6], ["York", 5, 7]]
    assert rows("a.xlsx", xlsx(A=table))[-1] == "Site: York | 31/01/2025: 5 | 28/02/2025: 7"


@pytest.mark.parametrize(
    "text",
    [
        "Name,Salary\nAnn,41000\nBo,39000\n\nVan,Mileage\nFord,72000\nFiat,500\n",
        "Staff\nName,Salary\nAnn,41000\nBo,39000\nFleet\nVan,Mileage\nFord,72000\nFiat,500\n",
        "Name,Salary,,Van,Mileage\nAnn,41000,,Ford,72000\nBo,39000,,Fiat,500\n",
    ],
    ids=["below", "titled", "beside"],
)
def test_each_table_of_a_sheet_has_its_own_header(rows, text):
    expected = [
        "Name: Ann | Salary: 41000",
        "Name: Bo | Salary: 39000",
        "Van: Ford | Mileage: 72000",
        "Van: Fiat | Mileage: 500",
    ]
    assert rows("a.csv", text) == rows("a.xlsx", xlsx(A=[line.split(",") for line in text.splitlines()])) == expected


def test_each_piece_of_a_wide_row_says_what_the_row_is_about(rows):
    header, row = (
        ["Site", *(f"Measure {at}" for at in range(200)), "Manager"],
        ["Leeds", *map(str, range(200)), "Priya"],
    )
    pieces = rows("a.csv", f"{','.join(header)}\n{','.join(row)}\n")
    assert len(pieces) > 3 and all(piece.startswith("Site: Leeds | ") for piece in pieces)
    assert pieces[-1].endswith("Manager: Priya")


def test_a_value_in_a_far_corner_costs_nothing(texts):
    assert sorted(texts("a.xlsx", xlsx(A={"A1": "Near", "XFD1048576": "Far"}))) == ["A", "Far", "Near"]


@given(st.lists(st.lists(st.sampled_from(["", "", "w{}x", "9{}7", "Word {} of a note."]), max_size=5), max_size=9))
def test_no_cell_is_lost_however_a_sheet_is_laid_out(read, layout):
    cells = [[cell.format(f"{y}{x}") for x, cell in enumerate(row)] for y, row in enumerate([["w{}x"], *layout])]
    text = read("a.tsv", "sep=\t\n" + "\n".join(map("\t".join, cells))).text.decode()
    assert [cell for row in cells for cell in row if cell not in text] == []


def test_an_xls_file_reads_as_an_xlsx_file_does(read):
    def fill(workbook):
        sheet = workbook.add_sheet("Rates")
        for at, (name, share) in enumerate([("Client", "Discount"), ("Old", 0.5), ("Tarn", 0.125)]):
            sheet.write(at, 0, name)
            sheet.write(at, 1, share, xlwt.easyxf(num_format_str="0.0%"))
        sheet.row(1).hidden = True

    document = read("a.xls", xls(fill))
    assert document.text == b"Rates\n\nClient: Tarn | Discount: 12.5%\n"
    assert document.outline.notes == ("in sheet 'Rates', hidden rows were not read: 2",)

"""A small review, and a colleague who works in its sheets."""

import csv
from pathlib import Path

import openpyxl

NOTICE, FEE, START = "How long is the notice period?", "How much is the fee?", "When does the lease start?"
LEASES = {
    "lease-1.txt": "The notice period is 30 days. The fee is 900 EUR. The lease starts on 3 March 2024.",
    "lease-2.txt": "The notice period is 60 days, or 14 days in the first year. The fee is 1,250.50 EUR.",
    "lease-10.txt": "The notice period is 2 months. Zoë collects the keys. Rent is a sum of 40 EUR.",
}


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows, encoding="utf-8-sig", **dialect):
    with Path(path).open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


class Book:
    def __init__(self, path="r.xlsx"):
        self.path, self.sheets = path, openpyxl.load_workbook(path)

    def grid(self, document, header):
        top, *rows = self.sheets["Grid"].iter_rows(min_row=4)
        row = next(row for row in rows if row[0].value == document)
        return row[[cell.value for cell in top].index(header)]

    def row(self, document, question):
        top, *rows = self.sheets["Results"].rows
        row = next(row for row in rows if (row[1].value, row[2].value) == (question, document))
        return {header.value: cell for header, cell in zip(top, row, strict=True)}

    def edit(self, document, question, /, **texts):
        for name, text in texts.items():
            self.row(document, question)[name].value = text
        return self

    def summary(self):
        return [[cell for cell in row if cell is not None] for row in self.sheets["Summary"].values]

    def save(self):
        self.sheets.save(self.path)
        return self.path

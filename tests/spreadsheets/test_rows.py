"""A table as people really save it gives the same rows as a clean one."""

import csv
import io
import re
from datetime import date
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from casework.core.model.errors import CaseworkError, Invalid
from casework.core.model.fields import form_of
from casework.spreadsheets.rows import list_field, read_rows


class Line(BaseModel):
    name: str
    code: str = ""
    unit_price: Decimal = Decimal(0)
    due: date | None = None
    paid: bool = False


class Lines(BaseModel):
    lines: list[Line]


class Names(BaseModel):
    names: list[str]


def read(content, form=Lines):
    return read_rows(content, list_field(form_of(form.model_json_schema())))


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


CLEAN = 'name,code,unit_price,due,paid\n"Zoë, Ltd",007,1234.5,2027-01-31,true\nRenée,NA,2,,false\n'
ROWS = [
    {"name": "Zoë, Ltd", "code": "007", "unit_price": "1234.5", "due": "2027-01-31", "paid": True},
    {"name": "Renée", "code": "NA", "unit_price": "2", "paid": False},
]
SAVED = {
    "clean": CLEAN.encode(),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308").encode(),
    "a row of totals": f"{CLEAN}Total,,1236.50\n".encode(),
    "no-break spaces": CLEAN.replace(" Ltd", "\xa0Ltd").encode(),
    "currency": CLEAN.replace("1234.5", '"$1,234.5"').replace(",2,", ",$2,").encode(),
    **{
        day: CLEAN.replace("2027-01-31", f'"{day}"').encode()
        for day in ("31/01/2027", "1/31/2027", "31.1.2027", "2027/01/31", "31-Jan-2027", "January 31, 2027")
    },
    "title and blank lines": f"Invoices\n\n{CLEAN},,,,\n\n".encode(),
    "headings as people write them": CLEAN.replace("name,code,unit_price", " Name ,CODE,Unit price").encode(),
    "German Excel": "sep=;\nname;code;unit_price;due;paid\nZoë, Ltd;007;1.234,5;2027-01-31;x\nRenée;NA;2;;no",
    "pasted, in another order": "paid\tnote\tname\tcode\tunit_price\tdue\n"
    "Yes\t\tZoë, Ltd\t007\t1,234.5\t2027-01-31\nNo\thm\tRenée\tNA\t2",
    "second sheet": workbook(
        [["Read me first"]],
        [
            list(Line.model_fields),
            ["Zoë, Ltd", "007", 1234.5, date(2027, 1, 31), True],
            ["Renée", "NA", 2, None, False],
        ],
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_however_it_was_saved(how):
    assert read(SAVED[how]) == ROWS


@pytest.mark.parametrize(
    "content", ["name\nAda\nGrace", "Names\nAda\nGrace", "Ada\nGrace\n", "id,name\n1,Ada\n2,Grace"]
)
def test_a_list_of_text_needs_no_heading(content):
    assert read(content, Names) == ["Ada", "Grace"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "The table is empty"),
        (b"name,code\n", "headings and no rows"),
        (b"code,paid\n1,no\n", "no column 'name'"),
        (b"name,Name\na,b\n", "same heading twice"),
        (b"name,code\n,1\n", "line 2, name: it is empty"),
        (b"name,code\nSmith, John,1\n", "line 2: has more cells"),
        (b'name,code\na,1\n"b,2\nc,3\n', "line 3 or after it is never closed"),
        (b"name;unit_price\na;1,234\n", "can be read two ways"),
        (b"name,due\na,01/02/2027\n", "Which comes first in '01/02/2027'"),
        (b"name,due\na,13/02/2027\nb,02/13/2027\n", "can be read two ways"),
        (b"name,due\na,46418\n", "is not a date"),
        ("name,unit_price\na,$1\nb,€1\n", "currency sign"),
        pytest.param(
            workbook([["name", "unit_price"], ["a", "#DIV/0!"]]), "line 2, unit_price: '#ERR", id="error"
        ),
        pytest.param(workbook([["name"], *[[]] * 2_000, {"XFD": 1}]), "Delete stray cells", id="sparse"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary data"),
        (b"PK\x03\x04 cut short", "workbook cannot be read"),
        pytest.param(
            re.sub(rb"(?s)(sheet1\.xml).", b"\\1\xff", workbook([["name"]]), count=1),
            "workbook cannot be read",
            id="damaged",
        ),
        pytest.param(b"name" + b",x" * 1000, "more than 1,000 columns", id="wide"),
    ],
)
@pytest.mark.limit("TABLE_COLUMNS", "SHEET_CELLS")
def test_what_cannot_be_read_for_certain_is_refused(content, words):
    with pytest.raises(CaseworkError, match=words):
        read(content)


def test_one_date_shows_the_order_of_the_others():
    assert read("name,due\na,01/02/2027\nb,13/02/2027")[0]["due"] == "2027-02-01"


def test_an_item_called_total_is_kept():
    assert [row["name"] for row in read("name,unit_price\nShell,5\nTotal,7")] == ["Shell", "Total"]


def test_every_faulty_line_is_named():
    with pytest.raises(Invalid) as refusal:
        read("name,paid\n" + "a,perhaps\n" * 7)

    assert [fault.field for fault in refusal.value.fields] == [f"line {n}, paid" for n in range(2, 9)]


CELL = st.text('ab ,;\t"\n|é', min_size=1, max_size=6).filter(lambda text: text == text.strip())


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_wrote_comes_back(rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("name", "code"), *rows])

    assert read(file.getvalue().encode()) == [{"name": name, "code": code} for name, code in rows]

"""Encodings, workbooks, archives and second headers: the right numbers, or a question whose remedy works."""

import gzip
import tracemalloc
import zipfile
from datetime import datetime

import openpyxl
import pytest
import xlwt
from scipy.io import savemat

from portfolio import limits
from portfolio.data.prices.files import read_quotes
from portfolio.errors import DataError, LimitError, SettingError

DAYS = [datetime(2024, 3, 13), datetime(2024, 3, 14)]
TABLE = "date,{}\n2024-03-13,10\n2024-03-14,11\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "prices"


def read(*paths, **options):
    return read_quotes(paths, **options).table.to_dict("list")


def write_xlsx(path, sheets, merge=None, style="General"):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in sheet["B"]:
            cell.number_format = style
        if merge:
            sheet.merge_cells(None, 1, merge[0] + 1, 1, merge[1] + 1)
    book.save(path)


def write_xls(path, sheets, merge=None, style="General"):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for number, row in enumerate(rows):
            for column, value in enumerate(row):
                if value is not None:
                    sheet.write(number, column, value, xlwt.easyxf("", style if column else "yyyy-mm-dd"))
        if merge:
            sheet.merge(0, 0, *merge)
    book.save(path)


@pytest.mark.parametrize(
    ("name", "encoding"), [("日付", "shift_jis"), ("平安", "gbk"), ("Сбербанк", "cp1251"), ("A", "utf-16le")]
)
def test_other_encodings(path, name, encoding):
    path.write_bytes(TABLE.format(name).encode(encoding))
    with pytest.raises(DataError, match="--encoding"):
        read(path)
    assert read(path, encoding=encoding) == {name: [10, 11]}


def test_a_wrong_encoding(path):
    path.write_bytes(TABLE.format("é").encode("cp1252"))
    with pytest.raises(SettingError, match="not a known encoding"):
        read(path, encoding="klingon")
    with pytest.raises(DataError, match="not text in ascii"):
        read(path, encoding="ascii")
    assert read(path, encoding="cp1252") == {"é": [10, 11]}


@pytest.mark.parametrize("write", [write_xlsx, write_xls])
class TestWorkbooks:
    def test_sheets(self, path, write):
        write(path, {name: [["date", name], [DAYS[0], 10], [DAYS[1], 11.125]] for name in "AB"})
        for sheet in (None, "C"):
            with pytest.raises(DataError, match=r"A, B.*--sheet|--sheet.*A, B"):
                read(path, sheet=sheet)
        assert read(path, sheet="B") == {"B": [10, 11.125]}

    def test_percent_and_dates(self, path, write):
        write(path, {"S": [["date", "A"], [DAYS[0], 0.015], [DAYS[1], -0.5]]}, style="0.0%")
        assert read(path)["A"][-2:] == pytest.approx([1.015, 0.5])
        assert read_quotes([path]).table.index[-1] == DAYS[1]

    def test_merged_headings(self, path, write):
        rows = [["Price", "Close", None, "Volume"], ["Ticker", "A", "B", "A"]]
        write(path, {"S": [*rows, [DAYS[0], 10, 20, 5], [DAYS[1], 11, 21, 5]]}, merge=(1, 2))
        assert read(path) == {"A": [10, 11], "B": [20, 21]}


def test_an_unsaved_formula(path):
    write_xlsx(path, {"S": [["date", "A"], [DAYS[0], 10], [DAYS[1], "=B2+1"]]})
    with pytest.raises(DataError, match="B3 holds a formula with no saved value"):
        read(path)
    with zipfile.ZipFile(path) as unsaved, zipfile.ZipFile(path.with_name("saved"), "w") as saved:
        for name in unsaved.namelist():
            xml = unsaved.read(name).replace(b"<v></v>", b"<v/>").replace(b"<v />", b"<v/>")
            saved.writestr(name, xml.replace(b"<v/>", b"<v>11</v>"))
    assert read(path.with_name("saved")) == {"A": [10, 11]}


def test_mat(path):
    savemat(path, {"data": [[1.1], [0.9]], "more": [[1.0], [1.2]]}, appendmat=False)
    with pytest.raises(DataError, match=r"data, more.*--sheet"):
        read(path)
    assert list(read(path, sheet="more", kind="ratios").values()) == [[1.0, 1.2]]


def test_a_zip_from_macos(path):
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("d/", "d/.DS_Store", "__MACOSX/d/._a.csv"):
            archive.writestr(name, "")
        archive.writestr("d/a.csv", TABLE.format("A"))
    assert read(path) == {"A": [10, 11]}


@pytest.mark.parametrize("gap", ["", "\n", "\nMore\n"])
@pytest.mark.parametrize("name", ["B", "7203"])
def test_a_second_header(path, gap, name):
    path.write_text(TABLE.format("A") + gap + TABLE.format(name))
    with pytest.raises(DataError, match="header"):
        read(path)
    path.write_text(TABLE.format("A"))
    path.with_name("b").write_text(TABLE.format(name))
    assert read(path, path.with_name("b")) == {"A": [10, 11], name: [10, 11]}


def test_later_tables_of_french_are_named(path):
    path.write_text(",X\n202401,10\n202402,-20\n\nAnnual\n,X\n2024,1\n")
    assert read(path, kind="percent")["X"] == pytest.approx([1.1, 0.8])
    assert "Tables left out: 'Annual'." in read_quotes([path], kind="percent").notes


def test_cells_are_counted_before_they_are_kept(path, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 100_000)
    path.write_bytes(gzip.compress(b"1,2\n" * 10_000_000))
    tracemalloc.start()
    with pytest.raises(LimitError, match="cells"):
        read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000

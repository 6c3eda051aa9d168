import re
import zipfile

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from orangecontrib.funcboost.core import read_curves
from orangecontrib.funcboost.core.files.tables.block import find_block
from orangecontrib.funcboost.core.files.tables.sheet import read_sheet
from orangecontrib.funcboost.core.files.tables.table import open_table
from orangecontrib.funcboost.core.files.tables.values import read_block


def read(path, *columns, **options):
    return read_block(find_block(open_table(path)), *columns, **options)


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    "text, header, values",
    [
        ("RR\n0,812\n0,797\n1,003\n", ["RR"], [[0.812], [0.797], [1.003]]),
        ("0,812\n0,797\n1,003\n0,9\n", None, [[0.812], [0.797], [1.003], [0.9]]),
        ("n,ecg\n0,812\n1,797\n", ["n", "ecg"], [[0, 812], [1, 797]]),
        (
            "Name,A\nRate,250 Hz\n\ntime,ecg\ns,mV\n0,1.5\n1,2.5\n2,1\n3,1\n4,1\n",
            ["time", "ecg"],
            None,
        ),
        ("# made today\n# x y\n 1  2.5\n 2  3.5\n", ["x", "y"], [[1, 2.5], [2, 3.5]]),
        ("sep=;\nx;y\n1;2,5\n2;3,5\n", ["x", "y"], [[1, 2.5], [2, 3.5]]),
        ('x,y\n"1,5","2,5"\n"2,0","3,5"\n', ["x", "y"], [[1.5, 2.5], [2, 3.5]]),
    ],
)
def test_headers_and_marks(saved, text, header, values):
    block = find_block(open_table(saved(text)))
    assert block.names == (header or [""])
    numbers = read_block(block, range(block.width)).numbers
    assert numbers.tolist() == (values or [[0, 1.5], [1, 2.5], [2, 1], [3, 1], [4, 1]])


def test_settings_over_a_column_of_numbers_are_no_data(saved):
    text = "Samples\t5000\nDelta\t0.002\nCount\t3\n\nX\tVolts\n" + "\t1.5\n\t2.5\n" * 9
    block = find_block(open_table(saved(text)))
    assert read_block(block, [block.width - 1]).numbers.ravel().tolist() == [1.5, 2.5] * 9


def test_a_gap_in_a_signal_keeps_its_place(saved):
    values = read(saved("ecg\n1\nNaN\n\n3\n"), [0], keep_gaps=True).numbers
    assert_array_equal(values.ravel(), [1, np.nan, 3])


def test_a_long_file_with_an_accent_and_a_cell_of_two_lines_far_down(saved):
    text = "n,name\n" + "".join(f'{i},"a\nb"\n' for i in range(120_000)) + "120000,sévère\n"
    values, words, *_ = read(saved(text.encode("cp1252")), [0], [1])
    assert_array_equal(values.ravel(), np.arange(120_001))
    assert set(words[:-1, 0]) == {"a b"} and words[-1, 0] == "sévère"


def test_an_exponent_that_overflows_does_not_crash_the_parser(saved):
    values = read(saved("x,hash\n1e3999999999,4e2147483650\n2.5,1\n"), [0]).numbers
    assert values.ravel().tolist() == [np.inf, 2.5]


def test_a_sheet_keeps_its_zeros_and_loses_titles_and_totals(saved):
    text = "Ward 3,2024\n\nrecord,AF\n007,1\n\n010,NA\nTotal,1\nExported by the ward\n"
    assert read_sheet(open_table(saved(text))).to_dict("list") == {
        "record": ["007", "010"],
        "AF": ["1", ""],
    }


def workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Cover page"])
    sheet = book.create_sheet("Spectra")
    for row in (["id", 1, 2.5, "class"], [95, 0.5, 0.25, "a"], [96, 1.5, 0.75, "b"]):
        sheet.append(row)
    sheet["A2"].number_format = sheet["A3"].number_format = "00000"
    book.save(path)
    return path


def test_the_sheet_with_the_table_is_found_and_ids_are_as_shown(tmp_path):
    curves = read_curves(workbook(tmp_path / "book.xlsx"))
    assert curves.reading.dialect.sheet == "Spectra" and list(curves.other["id"]) == [
        "00095",
        "00096",
    ]
    with pytest.raises(ValueError, match="no sheet 'Gone'"):
        read_curves(tmp_path / "book.xlsx", sheet="Gone")


@pytest.mark.parametrize(
    "old, new",
    [(r'ref="A1:D3"', 'ref="A1:XFD1048576"'), (r'r="([A-D]?)3"', r'r="\g<1>2000000000"')],
)
def test_a_workbook_that_claims_an_absurd_size(tmp_path, old, new):
    with (
        zipfile.ZipFile(workbook(tmp_path / "book.xlsx")) as book,
        zipfile.ZipFile(tmp_path / "absurd.xlsx", "w") as absurd,
    ):
        for name in book.namelist():
            absurd.writestr(name, re.sub(old, new, book.read(name).decode()))
    with pytest.raises(ValueError, match="too large"):
        read_curves(tmp_path / "absurd.xlsx")


def test_limits_are_refused_before_allocating(saved):
    header = ",".join(map(str, range(5000))) + ",class\n"
    with pytest.raises(ValueError, match="the limit is 320,000,000"):
        read_curves(saved(header + "1,2\n" * 100_000))
    with pytest.raises(ValueError, match="the limit is 200,000"):
        read_curves(saved("1," * 300_000))


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.xls", "a.csv.gz", "a.ts"])
def test_missing_and_damaged_files(saved, tmp_path, name):
    with pytest.raises(ValueError, match="not found"):
        read_curves(tmp_path / name)
    with pytest.raises(ValueError, match=name):
        read_curves(saved(np.random.default_rng(0).bytes(5000), name))

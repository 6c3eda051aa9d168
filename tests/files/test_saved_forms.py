"""Curves as instruments, spreadsheets, R, MATLAB, NumPy and pandas write them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from orangecontrib.funcboost.core import read_curves

GRID = np.array([850, 852.5, 855, 860, 870, 875, 890, 900])
VALUES = np.random.default_rng(0).normal(1, 0.5, (10, 8)).round(4)
IDS, LABELS = [f"S{i:02}" for i in range(10)], ["sano", "dañado"] * 5
CASES = list(zip(IDS, VALUES, LABELS, strict=True))
POINTS = list(zip(GRID, VALUES.T, strict=True))


def wide(header=GRID, labels=LABELS):
    rows = ([name, *curve, c] for (name, curve, _), c in zip(CASES, labels, strict=True))
    return [["sample", *header, "class"], *rows]


def columns(places=GRID, corner="Wavelength (nm)"):
    return [[corner, *IDS], *([x, *ys] for x, ys in zip(places, VALUES.T, strict=True))]


def long(header, row):
    """`row(curve, point)` gives the cells before the value and the class."""
    rows = ([*row(i, j), VALUES[i, j], LABELS[i]] for i in range(10) for j in range(8))
    return [[*header, "reading", "class"], *rows]


@pytest.fixture
def read(tmp_path):
    def read(rows, separator=","):
        text = "".join(separator.join(map(str, row)) + "\r\n" for row in rows)
        (tmp_path / "curves.csv").write_bytes(text.encode())
        return read_curves(tmp_path / "curves.csv")

    return read


def check(curves, grid=GRID, labels=LABELS, values=VALUES):
    assert_allclose(curves.values, values)
    assert_allclose(curves.grid, grid)
    assert (None if curves.labels is None else list(curves.labels)) == labels


@pytest.mark.parametrize(
    "rows, labels",
    [
        (wide(), LABELS),
        (columns(), None),
        (columns()[1:], None),
        ([GRID, *VALUES], None),
        (long(["id", "time"], lambda i, j: [IDS[i], GRID[j]]), LABELS),
    ],
    ids=["rows", "columns", "bare columns", "bare rows", "long"],
)
@pytest.mark.parametrize(
    "frame",
    [
        lambda rows: [["NIR run 3"], [], *(["", "", *row] for row in rows)],
        lambda rows: [["Range", 850, 900], ["Temp", 21.5], [], *rows],
        lambda rows: [*([f"Setting{i}", i] for i in range(40)), [], *rows],
        lambda rows: [*rows, [], ["Note:", "in AU"], ["Exported by LabSoft 3.1"], ["\x1a"]],
    ],
    ids=["margin", "details", "many details", "remarks"],
)
def test_what_stands_around_the_table(read, rows, labels, frame):
    check(read(frame(rows)), labels=labels)


@pytest.mark.parametrize(
    "header, grid",
    [
        ("Baseline|15 min|30 min|45 min|1 h|1.5 h|2 h|3 h", [0, 15, 30, 45, 60, 90, 120, 180]),
        ("Day 1|Day 2|Day 3|Day 5|Week 1|Week 2|Week 3|Week 4", [1, 2, 3, 5, 7, 14, 21, 28]),
        ("1 week|2 weeks|3 weeks|4 weeks|5 weeks|6 weeks|7 weeks|8 weeks", range(1, 9)),
        ("1st|2nd|3rd|4th|5th|6th|7th|8th", range(1, 9)),
        ("x850|x852_5|x855|x860|x870|x875|x890|x900", GRID),
        ("800|900|1 000|1 100|1 200|1 300|1 400|1 500", range(800, 1600, 100)),
        ("20:00|21:00|22:00|23:00|00:00|01:00|02:00|03:00", range(20, 28)),
        ("9:00 AM|10:00 AM|11:00 AM|12:00 PM|1:00 PM|2:00 PM|3:00 PM|4:00 PM", range(9, 17)),
        (
            "2023-11|2023-12|2024-01|2024-02|2024-03|2024-04|2024-05|2024-06",
            [0, 30, 61, 92, 121, 152, 182, 213],
        ),
        ("|".join(f"{day}/01/2024" for day in range(9, 17)), range(8)),
        ("|".join(f"1/{day}/24" for day in range(9, 17)), range(8)),
    ],
)
def test_every_point_of_a_header_is_in_its_place(read, header, grid):
    check(read(wide(header.split("|"))), grid)


def test_dots_group_thousands_in_a_header_over_decimal_commas(read):
    rows = [[str(cell).replace(".", ",") for cell in row] for row in wide()]
    rows[0][1:-1] = ["800", "900", *(f"1.{i}00" for i in range(6))]
    check(read(rows, ";"), range(800, 1600, 100))


@pytest.mark.parametrize(
    "rows",
    [
        [["sample", *(f"band{i}" for i in range(8)), "class"], ["", *GRID, ""], *wide()[1:]],
        [["", *range(1, 9), ""], *wide()],
        [["Info", *["Absorbance"] * 8, "Info"], *wide()],
        [
            [*(f"X{x}" for x in GRID), "class"],
            *([3 * i + 2, *c[1], c[2]] for i, c in enumerate(CASES)),
        ],
        [*wide(), [], ["Mean", *VALUES.mean(axis=0)], ["Std dev", *VALUES.std(axis=0)]],
        [["class", *LABELS], *columns()],
        [["id", *IDS], ["class", *LABELS], ["wavelength"], *columns()[1:]],
        [columns()[0], ["HbA1c", *range(10)], ["class", *LABELS], *columns()[1:]],
        long(["No", "id", "time"], lambda i, j: [8 * i + j + 1, IDS[i], GRID[j]]),
        long(["Time", "Chick"], lambda i, j: [GRID[j], i + 1]),
        long(["id", "variable"], lambda i, j: [IDS[i], f"X{GRID[j]}"]),
        long(["id", "name"], lambda i, j: [IDS[i], f"{GRID[j]} nm"]),
        long(["patient", "visit", "week"], lambda i, j: [IDS[i], j, GRID[j]]),
    ],
)
def test_tables_with_classes(read, rows):
    check(read(rows))


@pytest.mark.parametrize(
    "rows",
    [
        [[f"# {GRID[0]}", *GRID[1:]], *VALUES],
        columns(corner="# wavelength"),
        columns(corner="sample"),
        columns([f"{x} nm" for x in GRID]),
        columns([f"X{x}" for x in GRID], corner=""),
        [[number or "No.", *row] for number, row in enumerate(columns())],
        [
            [x for i in range(10) for x in (f"x{i}", f"y{i}")],
            *([c for y in ys for c in (x, y)] for x, ys in POINTS),
        ],
        [[cell for y in ys for cell in (x, y)] for x, ys in POINTS],
    ],
)
def test_tables_without_classes(read, rows):
    check(read(rows), labels=None)


def test_dates_and_visits_down_a_column(read):
    check(read(columns([f"{hour}:00" for hour in range(8)], "time")), range(8), None)
    check(read(long(["patient", "date"], lambda i, j: [i, f"2024-01-0{j + 1}"])), range(8))
    check(read(long(["patient", "visit"], lambda i, j: [i, j])), range(8))


def test_t_is_the_grid_beside_x_and_y(read):
    rows = [[name, y, -y, x] for name, curve, _ in CASES for x, y in zip(GRID, curve, strict=True)]
    check(read([["id", "x", "y", "t"], *rows]), GRID, None, np.stack([VALUES, -VALUES], axis=1))


def test_a_row_for_each_lead(read):
    rows = [[i, lead, *sign * v, c] for lead, sign in (("I", 1), ("II", -1)) for i, v, c in CASES]
    curves = read([["id", "lead", *GRID, "class"], *rows])
    check(curves, values=np.stack([VALUES, -VALUES], axis=1))
    assert curves.channels == ("I", "II")


def test_classes_and_ids_are_no_points(read):
    numbered = [[i % 2, *curve] for i, curve in enumerate(VALUES)]
    check(read([range(9), *numbered]), range(1, 9), ["0", "1"] * 5)
    check(read([[0, *GRID], *numbered]), GRID, ["0", "1"] * 5)
    check(read([[i + 1, *curve, c] for i, (_, curve, c) in enumerate(CASES)]), range(1, 9))


def test_a_rising_first_curve_is_no_second_header(read):
    values = np.vstack([np.arange(5, 13) ** 2, VALUES[1:]])
    rows = [[name, *curve] for name, curve in zip(IDS, values, strict=True)]
    check(read([["well", *range(1, 9)], *rows]), range(1, 9), None, values)


def test_whole_numbers_at_time_zero_are_a_point(read):
    values = np.column_stack([np.arange(10) % 2, VALUES[:, 1:]])
    check(read([range(0, 40, 5), *values]), range(0, 40, 5), None, values)


def test_codes_stay_apart(read):
    check(read(wide(labels=["1.1", "1.10"] * 5)), labels=["1.1", "1.10"] * 5)


def test_merged_class_cells(tmp_path):
    index = pd.MultiIndex.from_arrays([sorted(LABELS), IDS], names=["class", "id"])
    pd.DataFrame(VALUES, index, GRID).to_excel(tmp_path / "merged.xlsx")
    check(read_curves(tmp_path / "merged.xlsx"), labels=sorted(LABELS))


def test_odd_numbers_in_the_first_row_make_no_header(read):
    rows = [[i % 2, *curve] for i, curve in enumerate(VALUES)]
    rows[0][1:3] = "inf", "1 234.5"
    assert_allclose(read(rows, "\t").values[0, :2], [np.nan, 1234.5])
    rows[0][1] = "about 3"
    with pytest.raises(ValueError, match="Row 1 .* column 2"):
        read(rows, "\t")


@pytest.mark.parametrize(
    "above, below",
    [
        ("##NAMES=Quartz\n##LOCALITY=Spruce, King County, USA\n", "##END=\n"),
        ("TITLE,a\nFIRSTX,850\nNPOINTS,8\nXYDATA\n", "\n[Comments]\nBand width,2 nm\n"),
        ("New Dataset,By Administrator, May 1\ncm-1,%T\n", ""),
        ("#Wave,,#Intensity\n", ""),
        ("8\n", ""),
    ],
)
def test_a_folder_as_instruments_write_it(tmp_path, above, below):
    for name, curve, _ in CASES:
        points = "".join(f"{x},{y}\n" for x, y in zip(GRID, curve, strict=True))
        (tmp_path / f"{name}.txt").write_text(above + points + below)
    check(read_curves(tmp_path), labels=None)


def test_an_index_beside_a_grid_of_any_name(tmp_path):
    for name, curve, _ in CASES:
        pd.DataFrame({"onda": GRID, "abs": curve}).to_csv(tmp_path / f"{name}.csv")
    check(read_curves(tmp_path), labels=None)


def test_dates_in_a_ts_file(tmp_path):
    (tmp_path / "a.ts").write_text("@data\n(2024-01-01 00:00:00,1),(2024-01-02 12:00:00,2)\n")
    check(read_curves(tmp_path / "a.ts"), [0, 1.5], None, [[1, 2]])


def test_small_values_keep_their_digits(read):
    curves = read([[1, 2, "class"], ["0.000000000000000012345", "0.00000000001234567891", "a"]])
    assert curves.values.tolist() == [[1.2345e-17, 1.234567891e-11]]


@pytest.mark.parametrize(
    "rows, separator, cause",
    [
        ([*wide(), *wide(GRID + 1)], ",", "Several tables"),
        ([[101 + i, i % 2, *curve] for i, curve in enumerate(VALUES)], ",", "the grid or not"),
        ([[1, 2, "class"], [950, "1.200", "a"], ["1.050", 870, "b"]], ";", "or thousands"),
        (
            [["station", "hour", "PM10", "PM25"], *([i // 4, i % 4, i, 3] for i in range(8))],
            ",",
            "'hour' or the header",
        ),
    ],
)
def test_doubts_stop_the_reading(read, rows, separator, cause):
    with pytest.raises(ValueError, match=cause):
        read(rows, separator)

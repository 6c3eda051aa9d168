"""Several tables, sheets, folders and files for channels: no curve is lost or mispaired."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from orangecontrib.funcboost.core import read_curves

GRID = list(range(400, 520, 10))
RNG = np.random.default_rng(0)
VALUES = 1 + np.sin(np.arange(12) / 3) * RNG.uniform(0.5, 1.5, (12, 1))
VALUES = (VALUES + RNG.normal(0, 0.02, (12, 12))).round(3)
IDS = [f"s{i}" for i in range(12)]
SAMPLES = np.arange(12) // 2
CLASSES = ["ill"] * 6 + ["well"] * 6


def rows(start=0, stop=12, ids=IDS, corner="id"):
    return [[corner, *GRID], *([ids[i], *VALUES[i]] for i in range(start, stop))]


def columns(start=0, stop=12, ids=IDS):
    points = zip(GRID, VALUES[start:stop].T, strict=True)
    return [["nm", *ids[start:stop]], *([x, *ys] for x, ys in points)]


def long(start=0, stop=12, ids=IDS):
    points = ([ids[i], GRID[j], VALUES[i, j]] for i in range(start, stop) for j in range(12))
    return [["id", "time", "value"], *points]


def one(curve):
    return columns(curve, curve + 1, ["Abs"] * 12)


def save(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in table))
    return path


@pytest.fixture
def read(tmp_path):
    return lambda table, **options: read_curves(save(tmp_path / "a.csv", table), **options)


@pytest.mark.parametrize(
    "block",
    [
        lambda i: [[IDS[i]], [f"1/8/2024 10:{i:02} AM"], *one(i), [], []],
        lambda i: [["Sample ID:", IDS[i]], ["Conc", 3.5 + i], *one(i), []],
        lambda i: [[IDS[i]], *one(i), [], ["Peaks"], ["No.", "nm", "Abs"], [1, 420, 1.5], []],
        lambda i: [[f"# {IDS[i]}"], *one(i)[1:], []],
        lambda i: [[IDS[i]], *one(i)[1:]],
    ],
    ids=["dated", "settings", "peaks", "comments", "captions"],
)
def test_a_block_for_each_sample(read, block):
    curves = read([row for i in range(12) for row in block(i)])
    assert_allclose(curves.values, VALUES)
    assert list(curves.other["id"]) == IDS and curves.labels is None


@pytest.mark.parametrize("layout", [rows, columns, long])
@pytest.mark.parametrize("size", [1, 6, 10])
def test_a_block_for_each_group(read, layout, size):
    curves = read([["Control"], *layout(0, size), [], ["Treated"], *layout(size)])
    assert_allclose(curves.values, VALUES)
    assert list(curves.labels) == ["Control"] * size + ["Treated"] * (12 - size)
    assert list(curves.other["id"]) == IDS


@pytest.mark.parametrize("gap", [[], [[]]])
def test_a_second_header_is_no_curve(read, gap):
    curves = read([*rows(0, 6, corner="ill"), *gap, *rows(6, corner="fit")])
    assert_allclose(curves.values, VALUES)
    assert list(curves.labels) == ["ill"] * 6 + ["fit"] * 6


@pytest.mark.parametrize("layout", [rows, columns, long])
def test_the_same_ids_twice_need_a_choice(read, layout):
    table = [["OD"], *layout(0, 6), [], ["GFP"], *layout(6, ids=IDS[:6] * 2)]
    with pytest.raises(ValueError, match="same cases. Under Several tables"):
        read(table)
    assert_allclose(read(table, tables="curves").values, VALUES)
    assert_allclose(read(table, tables="first").values, VALUES[:6])
    curves = read(table, tables="channels")
    assert_allclose(curves.values, np.stack([VALUES[:6], VALUES[6:]], axis=1))
    assert curves.channels == ("OD", "GFP")


@pytest.mark.parametrize("layout", [rows, columns, long])
@pytest.mark.parametrize("caption", [[], [["Results"]]])
def test_results_below_are_left_out(read, layout, caption):
    results = [["Sample", "peak", "area"], *([name, 1.5, i / 7] for i, name in enumerate(IDS))]
    assert_allclose(read([*layout(), [], *caption, *results]).values, VALUES)


def test_means_below_are_left_out(read):
    means = [["ill", *VALUES[:6].mean(axis=0)], ["well", *VALUES[6:].mean(axis=0)]]
    assert_allclose(read([*rows(), [], ["Group means"], *means]).values, VALUES)
    assert_allclose(read([*rows(), ["", *VALUES.mean(axis=0).round(3)]]).values, VALUES)


def test_a_comment_cuts_no_curve_in_two(read):
    for table in (columns(), long()):
        cut = [["Run 1"], *table[:8], [], ["# lamp changed"], *table[8:]]
        assert_allclose(read(cut).values, VALUES)


def test_a_fault_in_a_later_table_is_named(read):
    second = columns(6)
    second[4][3] = "oops"
    with pytest.raises(ValueError, match="Row 19 .* 'oops' in column 4"):
        read([*columns(0, 6), [], *second])


def test_gaps_in_a_row_that_describes_the_curves_stay_gaps(read):
    header, *body = columns()
    curves = read([header, ["HbA1c", 50.1, "", "", *np.arange(60.5, 69)], *body])
    assert_allclose(curves.other["HbA1c"][:4], [50.1, np.nan, np.nan, 60.5])


def test_tables_side_by_side(read):
    table = [[*left, "", *right] for left, right in zip(columns(0, 5), columns(5), strict=True)]
    assert_allclose(read(table).values, VALUES)


def test_a_sheet_for_each_group(tmp_path):
    def read(sheets, **options):
        with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
            for name, table in sheets.items():
                pd.DataFrame(table).to_excel(book, sheet_name=name, header=False, index=False)
        return read_curves(tmp_path / "a.xlsx", **options)

    curves = read({"About": [["By me"]], "ill": rows(0, 6), "well": rows(6)})
    assert_allclose(curves.values, VALUES)
    assert list(curves.labels) == CLASSES and not curves.notes
    assert read({"Sheet1": rows(0, 6), "Sheet2": rows(6)}).labels is None
    with pytest.raises(ValueError, match="sheet 'Scaled' may hold"):
        read({"Raw": rows(), "Scaled": rows()})
    assert_allclose(read({"Raw": rows(), "Scaled": rows()}, sheet="Raw").values, VALUES)


@pytest.mark.parametrize("slip", ["4OO", "start", "400 nm"])
@pytest.mark.parametrize(
    "table, column", [(columns(), 0), (one(0), 0), (one(0), 1), (long(), 1), (columns()[1:], 0)]
)
def test_a_slip_in_the_first_row_is_named(read, table, column, slip):
    table = [list(row) for row in table]
    first = next(place for place, row in enumerate(table) if 400 in row)
    table[first][column] = slip
    with pytest.raises(ValueError, match=f"Row {first + 1} .* '{slip}' in column {column + 1}"):
        read(table)


@pytest.mark.parametrize(
    "layout, row, column, slip, message",
    [
        (columns, -1, 0, "5l0", "Row 13 .* '5l0'"),
        (columns, 4, 0, 420, "420 twice"),
        (columns, slice(1, 9), 2, "<LOD", "'<LOD' in column 3"),
        (rows, 0, 3, "42O", "column 4 has '42O'"),
        (rows, 0, 3, "", "column 4 has ''"),
        (rows, 0, 1, "n/a", "column 2 has 'n/a'"),
    ],
)
def test_no_point_is_lost_to_a_slip(read, layout, row, column, slip, message):
    table = np.array(layout(), dtype=object)
    table[row, column] = slip
    with pytest.raises(ValueError, match=message):
        read(table)


@pytest.mark.parametrize(
    "ids, corner",
    [(IDS, "Sample"), ([name.upper() for name in IDS], "code"), ([f"P_{n}" for n in IDS], "id")],
)
def test_channels_are_paired_by_ids_under_any_heading(tmp_path, ids, corner):
    header, *body = rows(ids=ids, corner=corner)
    files = save(tmp_path / "a.csv", rows()), save(tmp_path / "b.csv", [header, *body[::-1]])
    assert_allclose(read_curves(files).values, np.stack([VALUES, VALUES], axis=1))


def test_channels_whose_ids_differ_need_a_choice(tmp_path):
    other = rows(ids=[f"jar{i}" for i in range(12)], corner="code")
    files = save(tmp_path / "a.csv", rows()), save(tmp_path / "b.csv", other)
    with pytest.raises(ValueError, match="as 's0' and 'jar0'.* Several tables"):
        read_curves(files)
    assert read_curves(files, tables="channels").values.shape == (12, 2, 12)


@pytest.mark.parametrize(
    "file, listed",
    [
        ("{name}/P{sample}/{scan}.csv", None),
        ("{name}/jar{sample}/{scan}.csv", None),
        ("train/{name}/M{sample}_{scan}.csv", None),
        ("M{sample}_{scan}.csv", "M{}"),
        ("P{sample}/scan{scan}.csv", "P{}"),
        ("{sample}/{scan}.csv", "{}.0"),
    ],
)
def test_folders_of_replicates(tmp_path, file, listed):
    for i, name in enumerate(CLASSES):
        save(tmp_path / file.format(name=name, sample=SAMPLES[i] + 1, scan=i % 2 + 1), one(i))
    if listed:
        sheet = ([listed.format(number), name] for number, name in enumerate(CLASSES[::2], 1))
        save(tmp_path / "labels.csv", [["id", "class"], *sheet])
    curves = read_curves(tmp_path)
    assert list(curves.labels) == CLASSES
    assert list(pd.factorize(curves.patients)[0]) == list(SAMPLES)


@pytest.mark.parametrize(
    "name, table, message",
    [
        ("labels.csv", [["id", "class"], ["x", "ill"], ["y", "well"]], "lists none of the files"),
        ("fat.csv", [["id", "fat"], [1, 2.5], [2, 3.5], [3, 1.5]], "name it labels.csv"),
        ("s4.csv", [*one(4), [], *one(5)], "s4.csv holds several tables"),
    ],
)
def test_what_does_not_fit_a_folder(tmp_path, name, table, message):
    for i in range(4):
        save(tmp_path / f"s{i}.csv", one(i))
    save(tmp_path / name, table)
    with pytest.raises(ValueError, match=message):
        read_curves(tmp_path)


def test_a_folder_with_several_curves_in_each_file(tmp_path):
    save(tmp_path / "ill.csv", columns(0, 6))
    save(tmp_path / "well.csv", columns(6))
    with pytest.raises(ValueError, match="Several tables"):
        read_curves(tmp_path)
    curves = read_curves(tmp_path, tables="curves", class_column="file")
    assert_allclose(curves.values, VALUES)
    assert list(curves.labels) == CLASSES


def test_spectra_on_shifted_grids_keep_their_peaks(tmp_path):
    for i in range(3):
        grid = 400 + np.arange(60) + i / 3
        save(tmp_path / f"{i}.csv", np.c_[grid, np.sin(grid / 2)])
    curves = read_curves(tmp_path)
    assert np.nanmax(abs(curves.values - np.sin(curves.grid / 2))) < 0.003

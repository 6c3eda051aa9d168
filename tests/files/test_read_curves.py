import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.funcboost.core import read_curves
from orangecontrib.funcboost.core.files.samples import read_sample

MESSY = Path(__file__).parent / "messy-curves"
CLEAN = pd.read_csv(MESSY / "clean.csv", encoding="utf-8")
VALUES, LABELS = CLEAN.iloc[:, :-1].to_numpy(float), list(CLEAN["class"])
GRID = [850, 852.5, 855, 860, 870, 875, 890, 900]
IDS = [f"{number:05}" for number in range(95, 107)]
nan = np.nan


@pytest.fixture
def read(tmp_path):
    def read(text, name="curves.csv", saved_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return read_curves(tmp_path / name, **options)

    return read


def check(curves, values=VALUES, grid=GRID, labels=LABELS):
    assert_allclose(curves.values, values)
    assert_allclose(curves.grid, grid)
    assert (None if curves.labels is None else list(curves.labels)) == labels


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("path", sorted(MESSY.glob("*.[ctx]*")), ids=lambda path: path.name)
def test_messy_files_read_as_the_clean_one(path):
    curves = read_curves(path)
    check(curves, labels=None if path.name.startswith("unlabelled") else LABELS)
    assert not curves.notes


def test_ids_stay_text_and_other_numbers_stay_off_the_curve():
    other = read_curves(MESSY / "id-and-other-numbers.csv").other
    assert list(other["sample"]) == IDS and other["fat"][0] == 7.5
    assert list(read_curves(MESSY / "long.csv").other["id"]) == IDS


FORMS = st.fixed_dictionaries(
    {
        "layout": st.sampled_from(["rows", "columns", "long"]),
        "marks": st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|.", "xlsx"]),
        "header": st.sampled_from(["{}", "{} nm", "X{}", "nm_{}", "A({} cm-1)"]),
        "title": st.sampled_from([[], [["Measurements, second batch"], []], [["Date:", "today"]]]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "newline": st.sampled_from(["\n", "\r\n", "\r"]),
        **dict.fromkeys(["descending", "labelled", "ids", "empty row", "gap"], st.booleans()),
    }
)


def save(folder, form):
    """Writes the clean table in a mix of forms, and returns the path and the values in it."""
    separator, decimal = ",." if form["marks"] == "xlsx" else form["marks"]
    values = VALUES.copy()
    values[1, 3] = nan if form["gap"] else values[1, 3]
    step = -1 if form["descending"] else 1

    def text(numbers):
        return [f"{n:g}".replace(".", decimal).replace("nan", "NA") for n in numbers]

    grid, curves = text(GRID)[::step], [text(row)[::step] for row in values]
    labels = [[label] * form["labelled"] for label in ["class", *LABELS]]
    if form["layout"] == "rows":
        ids = [[name] * form["ids"] for name in ["sample", *IDS]]
        cells = [[form["header"].format(point) for point in grid], *curves]
        rows = [a + b + c for a, b, c in zip(ids, cells, labels, strict=True)]
    elif form["layout"] == "columns":
        rows = [["wavelength", *(IDS if form["ids"] else [f"s{i}" for i in IDS])]]
        rows += [["class", *LABELS]] * form["labelled"]
        rows += [list(row) for row in zip(grid, *curves, strict=True)]
    else:
        rows = [["id", "time", "value", *labels[0]]]
        for name, curve, label in zip(IDS, curves, labels[1:], strict=True):
            rows += [[name, *point, *label] for point in zip(grid, curve, strict=True)]
    rows = form["title"] + rows[:4] + [[]] * form["empty row"] + rows[4:]
    if form["marks"] == "xlsx":
        rows = [row + [None] * (max(map(len, rows)) - len(row)) for row in rows]
        pd.DataFrame(rows).to_excel(folder / "mix.xlsx", header=False, index=False)
        return folder / "mix.xlsx", values
    saved = lines(rows, separator).replace("\n", form["newline"])
    (folder / "mix.csv").write_bytes(saved.encode(form["encoding"]))
    return folder / "mix.csv", values


@given(FORMS)
def test_any_mix_of_forms(tmp_path_factory, form):
    path, values = save(tmp_path_factory.mktemp("mix"), form)
    check(read_curves(path), values, labels=LABELS if form["labelled"] else None)


@given(st.lists(st.sampled_from([*'0123456789,;\t\n\n ."-eX', "id", "class", "time", "NA", "é"])))
def test_any_text_gives_curves_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("noise") / "noise.csv"
    path.write_text("".join(pieces), encoding="utf-8")
    try:
        curves = read_curves(path)
    except ValueError as error:
        assert "noise.csv" in str(error) or "Choose" in str(error)
    else:
        assert curves.values.shape[-1] == len(curves.grid) and (np.diff(curves.grid) > 0).all()


@pytest.mark.parametrize(
    "label, encoding",
    [
        ("больной", "cp1251"),
        ("sévère", "cp1252"),
        ("健康", "utf-8"),
        ("ＡＦ", "utf-8"),
        ("سليم", "utf-16"),
        ("30 °C", "cp1252"),
        ("30 °C", "utf-8"),
        ("норма", "cp1251"),
        ("ФП", "cp1251"),
    ],
)
def test_labels_in_any_script(read, label, encoding):
    text = CLEAN.to_csv(index=False).replace("dañado", label)
    assert read(text, saved_as=encoding).labels[1] == label


@pytest.mark.parametrize(
    "label, encoding", [("健康な人", "cp932"), ("Здоров", "koi8-r"), ("ñu", "utf-16-le")]
)
def test_garbled_text_stops_the_reading(read, label, encoding):
    text = CLEAN[:2].to_csv(index=False).replace("dañado", label)
    with pytest.raises(ValueError, match="Choose the encoding"):
        read(text, saved_as=encoding)
    assert read(text, saved_as=encoding, encoding=encoding).labels[1] == label


def test_a_guessed_code_page_is_noted_and_can_be_overruled(read):
    text = CLEAN.to_csv(index=False).replace("dañado", "zdravý člověk")
    assert "encoding" in read(text, saved_as="cp1250").notes[0]
    assert read(text, saved_as="cp1250", encoding="cp1250").labels[1] == "zdravý člověk"


@pytest.mark.parametrize(
    "header, grid",
    [
        ("X.2,X.1,X0,X0.5", [-2, -1, 0, 0.5]),
        ("day-1,day-2,day-3,day-10", [1, 2, 3, 10]),
        ("t=-0.2,t=-0.1,t=0,t=1e-1", [-0.2, -0.1, 0, 0.1]),
        ("400 cm-1,500 cm-1,600 cm-1,700 cm-1", [400, 500, 600, 700]),
        ("850 nm,852,854,856", [850, 852, 854, 856]),
        ("temp.1,temp.2,temp.3,temp.4", [1, 2, 3, 4]),
        ("2024-01-30,2024-01-31,2024-02-01,2024-02-03", [0, 1, 2, 4]),
        ("08:00,08:30,09:00,10:15", [8, 8.5, 9, 10.25]),
    ],
)
def test_grids_in_headers(read, header, grid):
    text = f"{header},class\n" + lines([[*row[1:5], "a"] for row in VALUES])
    check(read(text), VALUES[:, 1:5], grid, ["a"] * 12)


def test_computed_columns_beside_the_grid_are_no_points(read):
    curves = read(CLEAN.assign(PC1=1.5, PC2=2.5, mean=VALUES.mean(axis=1)).to_csv(index=False))
    check(curves)
    assert list(curves.other) == ["PC1", "PC2", "mean"]


def test_shuffled_columns_row_names_and_orange_headers(read):
    check(read(CLEAN.iloc[:, [3, 8, 0, 7, 1, 2, 6, 5, 4]].to_csv(index=False)))
    check(read(CLEAN.to_csv()))
    check(read(CLEAN.set_axis(range(1, 13)).to_csv(sep=" ", index_label=False)))  # as R writes
    head = [[*GRID, "state"], ["continuous"] * 8 + ["discrete"], [""] * 8 + ["class"]]
    check(read(lines(head + CLEAN.to_numpy().tolist(), "\t"), "curves.tab"))


def test_transposed_with_the_class_below(read):
    check(read(CLEAN.T.to_csv(header=False)))


def test_grid_in_any_column(read):
    table = pd.DataFrame(VALUES.T).add_prefix("s").assign(wavelength=GRID, remark="fine")
    check(read(table.to_csv(index=False)), labels=None)


@pytest.mark.parametrize("separator", ["\t", ",", "  "])
def test_class_first_without_a_header(read, separator):
    rows = [[f"{1 + i % 2:.7e}", *row[1:]] for i, row in enumerate(VALUES)]
    check(read(lines(rows, separator)), VALUES[:, 1:], range(1, 8), ["1", "2"] * 6)


def test_other_files_without_a_header(read):
    points = VALUES[:, 1:]
    check(read(lines(points)), points, range(1, 8), None)
    check(
        read(lines([[*row, i % 2] for i, row in enumerate(points)])),
        points,
        range(1, 8),
        ["0", "1"] * 6,
    )
    check(
        read(lines([[c, *row] for c, row in zip(LABELS, points, strict=True)])), points, range(1, 8)
    )
    check(
        read(lines([[1, *row] for row in points]), "One_TEST.tsv"), points, range(1, 8), ["1"] * 12
    )


def test_unequal_lengths_even_if_the_longest_comes_late(read):
    rng = np.random.default_rng(0)
    rows = [[i % 2, *rng.normal(size=rng.integers(5, 12))] for i in range(300)]
    curves = read(lines([*rows, [1, *rng.normal(size=30)]]))
    assert list(np.isfinite(curves.values).sum(axis=1)) == [len(row) - 1 for row in rows] + [30]


def test_rising_curves_under_a_header_of_numbers(read):
    growth = read_sample("growth")
    check(read(lines([growth.grid, *growth.values])), growth.values, growth.grid, None)


RISING = np.sort(VALUES[:, 1:], axis=1)


@pytest.mark.parametrize(
    "text, cause, option, shape",
    [
        (lines(RISING), "first row may be the grid or a curve", {"layout": "values"}, (12, 7)),
        (lines(VALUES), "first column may be the class or a point", {"layout": "values"}, (12, 8)),
        (
            "age,1,2,3\n5,.1,.5,.2\n6,.2,.1,.7\n9,.3,.3,.1\n",
            "header or the first column",
            {"layout": "columns"},
            (3, 3),
        ),
        ("1\t2\tclass\n1,234\t2,345\ta\n", "decimals or thousands", {"decimal": ","}, (1, 2)),
        ("Jan,Feb,Mar,class\n3,1,2,a\n1,2,5,a\n2,2,1,a\n", "No curves", {"layout": "rows"}, (3, 3)),
    ],
)
def test_an_ambiguous_file_names_the_cause_and_an_option_settles_it(
    read, text, cause, option, shape
):
    with pytest.raises(ValueError, match=cause):
        read(text)
    assert read(text, **option).values.shape == shape


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "no rows"),
        ("1,2,3,class\n", "no rows of numbers"),
        ("a_1,a_2,a_3,b_1,b_2,class\n", "no rows of numbers"),
        ("1,2,1.0,2.0,class\n4,5,3,1,a\n", "grid value 1 and others occur more than once"),
        ("1,2,3,class\n4,5,3,a\n\n4,<0.1,3,b\n4,2,2,a\n", "Row 4 .* '<0.1' in column 2"),
        ("1,2,3,class\n4,5,3,a\n4,5,5,3,b\n4,2,2,a\n", "more cells"),
        ("1,2,3,class\n" + "4,5,3,a\n" * 300 + "4,5,5,3,b\n", "Row 302 .* more cells"),
        ("1;2;class\n1,5;2,5;a\n1.234;2,5;b\n", "'1.234'.*decimal mark"),
        ("01/02/2024,01/03/2024,class\n1,2,a\n", "day and month"),
        ("".join(f"{i // 3},{i % 3},{i * 7 % 5}.5\n" for i in range(9)), "one point of a curve"),
        ("id,time,value\na,1,2\na,2,3\na,1,5\na,2,4\n", "its own id"),
        ("id,time,value,class\na,1,2,x\na,2,3,y\n", "changes within a curve"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_joined_files_repeat_the_header(read):
    check(read(CLEAN[:6].to_csv(index=False) + CLEAN[6:].to_csv(index=False)))


def test_rising_curves_after_a_class(read):
    rows = [[i % 2 - 5, *row] for i, row in enumerate(RISING)]
    check(read(lines(rows)), RISING, range(1, 8), ["-5", "-4"] * 6)


def test_plus_and_minus_are_classes(read):
    assert list(read("1,2,class\n1,-,+\n3,4,-\n").labels) == ["+", "-"]
    assert list(read("1,2,class\n1,-,a\n3,4,-\n").labels) == ["a", None]


@pytest.mark.parametrize("prefix, count", [("ch", 16), ("V", 6)])
def test_long_curves_with_numbered_channels(read, prefix, count):
    values = np.random.default_rng(0).normal(size=(2, count, 300))
    table = pd.DataFrame(np.hstack(values).T).add_prefix(prefix)
    table = table.assign(id=np.repeat([7, 8], 300), time=np.tile(range(300), 2))
    check(read(table.to_csv(index=False)), values, range(300), None)


def test_gaps_infinities_and_odd_numbers(read):
    curves = read("1,2,3,class\nNA,,−1.5,a\n#DIV/0!, ２ ,inf,\n,,,b\n1e8,1e8,1e8,b\n")
    values = [[nan, nan, -1.5], [nan, 2, nan], [nan] * 3, [1e8] * 3]
    check(curves, values, [1, 2, 3], ["a", None, "b", "b"])
    assert len(curves.notes) == 3
    assert read("1;2;class\n1.234,5;2 000,25;a\n").values.tolist() == [[1234.5, 2000.25]]


def test_the_class_column(read):
    text = CLEAN.rename(columns={"class": "estado"}).assign(batch=[1, 2] * 6).to_csv(index=False)
    check(read(text))
    assert list(read(text, class_column="batch").labels) == ["1", "2"] * 6
    assert read(text, class_column="").labels is None
    with pytest.raises(ValueError, match="no column 'gone'"):
        read(text, class_column="gone")


def test_slips_in_class_names_are_merged_but_genotypes_are_not(read):
    def labels(*names):
        return list(read("1,2,class\n" + lines([[i, 0, n] for i, n in enumerate(names)])).labels)

    assert labels("sano", "Sano ", "sano") == ["sano"] * 3
    assert labels("AA", "Aa", "aa") == ["AA", "Aa", "aa"]


def test_totals_are_left_out_and_copies_are_one_patient(read):
    table = CLEAN.assign(id=IDS)
    curves = read(table.to_csv(index=False) + lines([[*VALUES.sum(axis=0), "", "Total"]]))
    check(curves)
    assert "Total" in curves.notes[0]
    patients = read(pd.concat([CLEAN, CLEAN[:2]]).to_csv(index=False)).patients
    assert list(patients) == ["row 1", "row 2", *[None] * 10, "row 1", "row 2"]


def test_long_format_with_grids_of_their_own(read):
    curves = read("patient,day,weight,age\n07,0,1,30\n08,2,5,41\n07,2,3,30\n08,3,6,41\n")
    check(curves, [[1, 3, nan], [nan, 5, 6]], [0, 2, 3], None)
    assert curves.patient_column == "patient"
    assert curves.other.to_dict("list") == {"patient": ["07", "08"], "age": [30, 41]}

    times = np.sort(np.random.default_rng(0).uniform(size=(6, 60)))
    rows = [[i, t, i + 2 * t] for i, own in enumerate(times) for t in own]
    curves = read("id,time,value\n" + lines(rows))
    inside = (curves.grid >= times[:, :1] - 1e-12) & (curves.grid <= times[:, -1:] + 1e-12)
    assert_allclose(curves.values, np.where(inside, np.arange(6)[:, None] + 2 * curves.grid, nan))


def test_an_unknown_patient_is_not_the_one_above(read):
    curves = read("id,patient,time,value\na,p,1,2\n,,2,3\nb,,1,4\nb,,2,6\n")
    assert curves.other.to_dict("list") == {"id": ["a", "b"], "patient": ["p", ""]}


def test_long_format_under_other_names_and_with_ids_that_start_again(read):
    long = pd.read_csv(MESSY / "long.csv", dtype=str, encoding="utf-8")
    check(read(long.to_csv(index=False, header=["pieza", "onda", "lectura", "estado"])))
    check(read(long.assign(id=np.arange(96) // 16).to_csv(index=False)))


BOTH = np.stack([VALUES, -2 * VALUES], axis=1)


@pytest.mark.parametrize("header", ["{c}_{t}", "{t}_{c}", "{c}: {t} nm"])
@pytest.mark.parametrize("names", [("temp", "rain"), ("ch1", "ch2")])
def test_channels_in_the_header(read, header, names):
    head = [header.format(c=name, t=point) for name in names for point in GRID]
    curves = read(pd.DataFrame(BOTH.reshape(12, -1), columns=head).assign(label=LABELS).to_csv())
    check(curves, BOTH)
    assert curves.channels == names


def test_channels_in_long_format(read):
    long = pd.read_csv(MESSY / "long.csv", dtype={"id": str}, encoding="utf-8")
    stacked = pd.concat([long.assign(lead="I"), long.assign(lead="II", value=-2 * long.value)])
    beside = long.rename(columns={"value": "I"}).assign(II=-2 * long.value)
    for table in (stacked, beside):
        curves = read(table.to_csv(index=False))
        check(curves, BOTH)
        assert curves.channels == ("I", "II")


def test_a_file_for_each_channel_is_paired_by_id(tmp_path):
    paths = [tmp_path / "weather-temp.csv", tmp_path / "weather-rain.csv"]
    table = CLEAN.assign(id=IDS)
    table.to_csv(paths[0], index=False)
    table.iloc[:, :8] *= -2
    table[::-1].to_csv(paths[1], index=False)
    curves = read_curves(paths)
    check(curves, BOTH)
    assert curves.channels == ("temp", "rain")
    for other, cause in ((CLEAN[::-1], "disagree on the 'class'"), (CLEAN[1:], "12 and 11 curves")):
        other.to_csv(paths[1], index=False)
        with pytest.raises(ValueError, match=cause):
            read_curves(paths)


def test_ts_files(read):
    head = "# about\n@problemName x\n@seriesLength 999999999999\n@classLabel true A b\n@data\n"
    curves = read(head + "1,2,?:4,5,6:A\n1,2:3,4:b\n", "x.ts")
    check(curves, [[[1, 2, nan], [4, 5, 6]], [[1, 2, nan], [3, 4, nan]]], [1, 2, 3], ["A", "b"])
    check(
        read(head + "(0,1),(5,2):A\n(5,3),(7,4):b\n", "x.ts"),
        [[1, 2, nan], [nan, 3, 4]],
        [0, 5, 7],
        ["A", "b"],
    )
    check(read("@classLabel false\n@data\n1,2\n", "x.ts"), [[1, 2]], [1, 2], None)
    with pytest.raises(ValueError, match="Line 7"):
        read(head + "1,2:3,4:A\n1,2:3\n", "x.ts")


def test_a_folder_with_a_file_for_each_curve(tmp_path):
    for i, curve in enumerate(VALUES):
        text = lines(zip(GRID[::-1], curve[::-1], strict=True), ";").replace(".", ",")
        (tmp_path / f"s{i}.txt").write_text(f"Instrument 7\n\nnm;sample {i}\n" * (i % 2) + text)
    (tmp_path / "README.txt").write_text("About these files")
    check(read_curves(tmp_path), labels=None)
    sheet = lines([["file", "class"], *([f"s{i}.txt", label] for i, label in enumerate(LABELS))])
    (tmp_path / "labels.csv").write_text(sheet, encoding="utf-8")
    check(read_curves(tmp_path))

    (tmp_path / "labels.csv").unlink()
    for i, name in enumerate("a" * 6 + "b" * 6):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / f"s{i}.txt").rename(tmp_path / name / f"s{i}.txt")
    check(read_curves(tmp_path), labels=["a"] * 6 + ["b"] * 6)
    (tmp_path / "a" / "bad.csv").write_text("1,2\n2,oops\n3,4\n")
    with pytest.raises(ValueError, match="bad.csv"):
        read_curves(tmp_path)


def test_compressed_text(tmp_path):
    (tmp_path / "clean.csv.gz").write_bytes(gzip.compress((MESSY / "clean.csv").read_bytes()))
    check(read_curves(tmp_path / "clean.csv.gz"))


def test_bundled_samples():
    tecator, growth = read_sample("tecator"), read_sample("growth")
    assert len(np.unique(tecator.values, axis=0)) == len(tecator.values) == 193
    assert_array_equal(tecator.labels == "high fat", tecator.other["fat"] > 20)
    assert growth.values.shape == (93, 31) and (growth.labels == "girl").sum() == 54


def test_the_ucr_archive_reads_as_numpy_reads_it(public_data):
    for path in (public_data / "ucr").glob("*_TRAIN.tsv"):
        expected, curves = np.loadtxt(path), read_curves(path)
        assert_allclose(curves.values, expected[:, 1:], rtol=1e-12)
        assert_array_equal(curves.labels.astype(float), expected[:, 0])

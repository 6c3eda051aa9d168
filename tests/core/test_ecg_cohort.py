import shutil

import edfio
import numpy as np
import pandas as pd
import pytest
from Orange.data import ContinuousVariable

from orangecontrib.funcboost.adapters.ecg.tables import (
    cohort_table,
    derived_table,
    diagnoses,
    import_ecg,
    left_out,
    numbers,
    texts,
)
from orangecontrib.funcboost.core.ecg import headers
from orangecontrib.funcboost.core.ecg.cache import FileCache
from orangecontrib.funcboost.core.ecg.cohort import read_cohort
from orangecontrib.funcboost.core.ecg.selection import Selection
from orangecontrib.funcboost.core.files.diagnoses import SheetColumns
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED
from orangecontrib.funcboost.core.files.recordings.reader import read_ecg


@pytest.fixture
def folder(tmp_path):
    """Writes a different short trace under each name, and the sheet."""

    def write(files, sheet=None, patients=None):
        for seed, name in enumerate(files):
            path = tmp_path / f"{name}.edf"
            path.parent.mkdir(parents=True, exist_ok=True)
            lead = edfio.EdfSignal(np.random.default_rng(seed).normal(size=400), 100, label="II")
            patient = edfio.Patient(code=patients[seed] if patients else "X")
            edfio.Edf([lead], patient=patient, annotations=[]).write(path)
        if sheet:
            (tmp_path / "diagnoses.csv").write_text(sheet)
        return [tmp_path]

    return write


def by_file(table, paths, values):
    files = (name.removeprefix(str(paths[0]))[1:-4] for name in texts(table, "file"))
    return dict(zip((file.replace("\\", "/") for file in files), values, strict=True))


def groups(table):
    return pd.factorize(np.array(texts(table, "patient")))[0].tolist()


@pytest.mark.parametrize(
    "files, sheet",
    [
        ("1/1 1/2 2/1", "patient,ecg_file,diagnosis\n1,1.edf,AF\n1,2.edf,MI\n2,1.edf,healthy\n"),
        ("p/a p/b q/c", "patient,ecg_file,diagnosis\np,a.edf,AF\np,b.edf,MI\nq,c.edf,healthy\n"),
        ("1/1 1/2 2/1", "patient,visit,diagnosis\n1,1,AF\n1,2,MI\n2,1,healthy\n"),
        ("P01/visit1 P01/visit2 P02/visit1", "patient,visit,dx\n1,1,AF\n1,2,MI\n2,1,healthy\n"),
        ("a_1 a_2 b_1", "subject,session,diagnosis\na,1,AF\na,2,MI\nb,1,healthy\n"),
        ("a/1/ecg a/2/ecg b/1/ecg", "patient,visit,diagnosis\na,1,AF\na,2,MI\nb,1,healthy\n"),
        ("p/a p/b q/c", "patient,tracing,diagnosis\np,a,AF\np,b,MI\nq,c,healthy\n"),
        ("1 2 3", "patient,record,diagnosis\n3,1,AF\n3,2,MI\n1,3,healthy\n"),
        ("a b c", "patient,record,group,rhythm\np,a,train,AF\np,b,train,MI\nq,c,test,healthy\n"),
    ],
)
def test_each_recording_gets_its_own_row(folder, files, sheet):
    table = import_ecg(folder(files.split(), sheet))
    assert texts(table, "diagnosis") == ["AF", "MI", "healthy"] and groups(table) == [0, 0, 1]


@pytest.mark.parametrize("heading", ["patient", "id", "record"])
def test_a_folder_is_not_mistaken_for_a_file_of_its_name(folder, heading):
    table = import_ecg(folder(["1/1", "1/2", "2/1"], f"{heading},diagnosis\n1,AF\n2,healthy\n"))
    assert texts(table, "diagnosis") == ["AF", "AF", "healthy"] and groups(table) == [0, 0, 1]


def test_a_visit_that_the_sheet_lacks_gets_no_diagnosis(folder):
    paths = folder(["1/1", "1/2", "2/1"], "patient,visit,diagnosis\n1,1,AF\n2,1,healthy\n")
    assert texts(import_ecg(paths), "diagnosis") == ["AF", "", "healthy"]


@pytest.mark.parametrize(
    "files, sheet, question, answer, expected",
    [
        ("1 2", "ecg,exam,dx\n1,2,AF\n2,1,MI\n", "Record", {"record": "exam"}, ["MI", "AF"]),
        (
            "a b",
            "record,group,rhythm\na,case,AF\nb,control,SR\n",
            "Diagnosis",
            {"diagnoses": ["rhythm"]},
            ["AF", "SR"],
        ),
        ("a b", "record,AF\na,1\nb,0\nc,2\nd,2\ne,0\n", "Diagnosis", {"diagnoses": ["AF"]}, None),
    ],
)
def test_several_plausible_readings_are_asked_about(
    folder, files, sheet, question, answer, expected
):
    paths = folder(files.split(), sheet)
    with pytest.raises(ValueError, match=f"Choose the {question} column"):
        read_cohort(paths)
    table = cohort_table(read_cohort(paths, columns=SheetColumns(**answer)))
    assert texts(table, "diagnosis") == (expected or ["AF", "healthy"])


@pytest.mark.parametrize("visit", ["visit", "timepoint"])
def test_visits_that_cannot_be_told_apart_are_refused(folder, visit):
    paths = folder(["p/a", "p/b", "q/a"], f"patient,{visit},diagnosis\np,1,AF\np,2,MI\nq,1,AF\n")
    with pytest.raises(ValueError, match=f"differ by '{visit}'"):
        read_cohort(paths)


@pytest.mark.parametrize(
    "files, sheet",
    [
        ("a b c", "patient,file 1,file 2,dx\np,a,b,AF\nq,c,,MI\n"),
        ("p1_a p1_b p2_a", "patient,dx\np1,AF\np2,MI\n"),
        ("001 002 003", "record,patient,dx\n1.0,p,AF\n2.0,p,AF\n3.0,q,MI\n"),
    ],
)
def test_each_of_a_patients_files_gets_the_diagnosis(folder, files, sheet):
    table = import_ecg(folder(files.split(), sheet))
    assert texts(table, "diagnosis") == ["AF", "AF", "MI"] and groups(table) == [0, 0, 1]


def test_a_site_at_the_start_of_names_is_no_patient(folder):
    paths = folder(["1_001", "1_002", "2_003"], "patient,dx\n1,AF\n2,MI\n3,AF\n")
    assert not read_cohort(paths).sheet.matches


def test_file_names_may_start_with_the_patient(folder):
    files = [f"P{n // 2}_{('pre', 'post')[n % 2]}" for n in range(12)]
    table = import_ecg(folder(files, "record,dx\n" + "".join(f"{file},AF\n" for file in files)))
    assert groups(table) == [n // 2 for n in range(12)]


@pytest.mark.parametrize("other", ["dx\na,MI", "dx\nc,AF", "patient\na,p\nb,p", "dx\nb,MI"])
def test_a_second_sheet_that_says_more_is_asked_about(folder, tmp_path, other):
    paths = folder("abc", "record,dx\na,AF\nb,MI\n")
    (tmp_path / "labels.csv").write_text(f"record,{other}\n")
    if other == "dx\nb,MI":
        assert not read_cohort(paths).notes
    else:
        with pytest.raises(ValueError, match="Choose the Sheet"):
            read_cohort(paths)


def test_the_words_for_health_are_one_class(folder):
    table = import_ecg(folder("abcd", "record,dx\na,AF\nb,Normal\nc,NSR\nd,normal ECG\n"))
    assert texts(table, "diagnosis") == ["AF", "Normal", "Normal", "Normal"]


@pytest.mark.parametrize("last", ["", "Total,2,2\n", "all,2,2\n", ",2,2\n"])
def test_an_unknown_answer_or_a_total_does_not_make_patients_healthy(folder, last):
    sheet = "record,AF,HTN\na,1,0\nb,unknown,1\nc,0,0\nd,1,1\ne,unknown,0\n" + last
    table = import_ecg(folder("abcde", sheet))
    assert [var.name for var in table.domain.class_vars] == ["AF", "HTN"]
    np.testing.assert_equal(table.Y, [[1, 0], [np.nan, 1], [0, 0], [1, 1], [np.nan, 0]])
    assert not left_out(table)


@pytest.mark.parametrize("heading", ["pt_id", "hospital number", "Fallnummer", "xyz"])
@pytest.mark.parametrize("merged", [False, True])
def test_patients_are_found_under_any_heading(folder, heading, merged):
    rows = [
        f"r{n},{'' if merged and n % 4 else 7001 + n // 4},{'AB'[n // 4 % 2]}" for n in range(24)
    ]
    paths = folder([f"r{n}" for n in range(24)], "\n".join([f"record,{heading},dx", *rows]))
    cohort = read_cohort(paths)
    table = cohort_table(cohort)
    found = by_file(table, paths, texts(table, "patient"))
    assert cohort.patients_from == heading
    assert found == {f"r{n}": str(7001 + n // 4) for n in range(24)}


def test_merged_cells_of_diagnoses_and_of_records(folder):
    table = import_ecg(folder("abcd", "patient,record,dx\np,a,AF\n,b,\nq,c,MI\n,d,\n"))
    assert texts(table, "diagnosis") == ["AF", "AF", "MI", "MI"] and groups(table) == [0, 0, 1, 1]
    table = import_ecg(folder("abcd", "record,dx\na,AF\n,MI\nb,AF\nc,MI\nd,AF\n"))
    assert diagnoses(table)[:2] == [["AF", "MI"], ["AF"]]


def test_copies_are_one_patient(folder, tmp_path):
    paths = folder("ab", "record,patient,dx\na,p,AF\nb,q,MI\nc,r,AF\n")
    shutil.copy(tmp_path / "a.edf", tmp_path / "c.edf")
    assert groups(import_ecg(paths)) == [0, 1, 0] and read_cohort(paths).copies == 1


def test_copies_in_other_formats_are_one_patient(tmp_path):
    for name, file in zip("ab", sorted(SIMULATED["cohort"].glob("*.edf")), strict=False):
        ecg = read_ecg(shutil.copy(file, tmp_path / f"{name}.edf"))
        rows = np.column_stack([np.arange(ecg.samples) / ecg.rate, ecg.signal])
        np.savetxt(tmp_path / f"{name}mv.csv", rows[:-50], "%.7f,%.2f", header="t,II (mV)")
        np.savetxt(tmp_path / f"{name}uv.csv", rows * [1, 1000], "%.7f,%d", header="t,II")
    for name, seed in zip("cd", (0, 1), strict=True):
        intervals = np.random.default_rng(seed).normal(0.8, 0.05, 200)
        np.savetxt(tmp_path / f"{name}.rr", intervals, "%.4f")
        np.savetxt(tmp_path / f"{name}ms.rr", 1000 * intervals, "%.0f")
    assert groups(import_ecg([tmp_path])) == [0, 0, 0, 1, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("name", ["af2017", "chapman"])
def test_no_two_real_recordings_pass_for_copies(public_data, name):
    assert read_cohort([public_data / name]).copies == 0


@pytest.mark.parametrize("ids, expected", [("ppq", [0, 0, 1]), ("000", [0, 1, 2])])
def test_ids_in_headers_name_the_patients_unless_all_are_the_same(folder, ids, expected):
    assert groups(import_ecg(folder("abc", patients=ids))) == expected


def test_subfolders_may_be_patients_but_not_classes(folder, tmp_path):
    files = [f"patient{n // 2}/s{n}" for n in range(12)]
    sheet = "record,dx\n" + "".join(f"s{n},{'AB'[n // 2 % 2]}\n" for n in range(12))
    assert groups(import_ecg(folder(files, sheet))) == [n // 2 for n in range(12)]
    for n in range(6):
        shutil.rmtree(tmp_path / f"patient{n}")
    assert not read_cohort(folder([f"{'AB'[n // 2 % 2]}/s{n}" for n in range(12)])).patients_from


def test_age_and_sex_from_a_sheet(folder):
    table = import_ecg(folder("abc", "record;Alter;Gender;dx\na;63,5;M;AF\nb;300;w;AF\nc;;;MI\n"))
    np.testing.assert_equal(numbers(table, "age"), [63.5, 90, np.nan])
    assert texts(table, "sex") == ["male", "female", ""]
    assert texts(import_ecg(folder("ab", "record,is_male,dx\na,1,A\nb,0,B\nc,,A\n")), "sex")[
        :2
    ] == [
        "male",
        "female",
    ]
    coded = read_cohort(folder("ab", "record,sex,dx\na,1,AF\nb,0,AF\n"))
    assert "which code is male" in coded.notes[0] and not any(texts(cohort_table(coded), "sex"))


@pytest.mark.parametrize(
    "columns",
    [
        "age,sex\na,p,AF,6 Monate,H\nb,,AF,,\nc,q,MI,26 wks,M\nd,,MI,,",
        "age (months),sex (1=male)\na,p,AF,6,1\nb,p,AF,6,1\nc,q,MI,6,2\nd,q,MI,6,2",
        'age in weeks,"Sex (0=F, 1=M)"\na,p,AF,26,1\nb,p,AF,26,1\nc,q,MI,26,0\nd,q,MI,26,0',
    ],
)
def test_ages_and_sexes_as_headings_and_merged_cells_give_them(folder, columns):
    table = import_ecg(folder("abcd", f"record,patient,dx,{columns}\n"))
    np.testing.assert_allclose(numbers(table, "age"), 0.5, atol=0.01)
    assert texts(table, "sex") == ["male", "male", "female", "female"]


def test_a_diagnosis_may_be_named_like_a_column(folder):
    table = import_ecg(folder("ab", "record,dx,MI\na,MI;lead,old\nb,AF,none\n"))
    assert diagnoses(table) == [["MI", "lead (sheet)"], ["AF"]]
    assert texts(table, "MI (sheet)") == ["old", "none"] and texts(table, "lead") == ["II", "II"]


def test_a_diagnosis_may_be_named_like_a_feature(folder):
    table = import_ecg(folder("ab", "record,dx\na,PR;QT\nb,AF\n"))
    derived = derived_table(table, np.arange(2), [ContinuousVariable("PR")], np.ones((2, 1)))
    assert derived.domain.attributes[0].name == "PR (measured)"
    assert diagnoses(derived) == [["PR", "QT"], ["AF"]]


def test_files_of_one_name_from_two_places(folder, tmp_path):
    folder(["x/a", "y/a"], "file,dx\ny/a.edf,AF\nx/a.edf,MI\n")
    cohort = read_cohort([tmp_path / "x", tmp_path / "y"], tmp_path / "diagnoses.csv")
    assert texts(cohort_table(cohort), "diagnosis") == ["MI", "AF"]


def test_ticking_and_merging(folder):
    cohort = read_cohort(folder("abcde", "record,dx\na,AF\nb,AFL;MI\nc,MI\nd,healthy\ne,SR;MI\n"))
    selection = Selection(unticked=["MI"], renamed={"AFL": "AF"})
    table = cohort_table(cohort, selection)
    assert texts(table, "diagnosis") == ["AF", "AF", "healthy"]
    assert [(each["diagnoses"], each["count"]) for each in left_out(table)] == [(["MI"], 2)]
    table = cohort_table(cohort, Selection(unticked=["MI"], keep_others=True))
    assert texts(table, "diagnosis") == ["AF", "AFL", "other", "healthy", "other"]
    table = cohort_table(cohort, Selection(unticked=["MI", "healthy"], keep_others=True))
    assert texts(table, "diagnosis") == ["AF", "AFL", "other", "healthy", "other"]


def test_who_was_left_out_is_counted_without_their_names(folder, tmp_path):
    paths = folder(["a"], "record,dx\na,AF\nsmith,MI\njones,MI\ngone,AF\n")
    for name in ("smith", "jones"):
        (tmp_path / f"{name}.edf").write_bytes((tmp_path / "a.edf").read_bytes()[:-100])
    entries = left_out(import_ecg(paths))
    assert [(each["diagnoses"], each["count"]) for each in entries] == [(["MI"], 2), (["AF"], 1)]
    assert "cut short" in entries[0]["reason"] and "smith" not in str(entries)


def test_unchanged_files_are_not_opened_again(folder, tmp_path_factory, monkeypatch):
    paths, cache = folder("ab"), FileCache(tmp_path_factory.mktemp("cache"))
    read_cohort(paths, cache=cache)
    folder("a")
    opened, open_ecg = [], headers.open_ecg
    monkeypatch.setattr(
        headers, "open_ecg", lambda path, **more: opened.append(path.name) or open_ecg(path, **more)
    )
    assert len(read_cohort(paths, cache=cache).files) == 2 and opened == ["a.edf"]


def test_ptbxl_as_it_is_downloaded(public_data):
    root = public_data / "ptbxl"
    cohort = read_cohort([root])
    assert not cohort.skipped and not cohort.notes and cohort.patients_from == "patient_id"
    sheet = pd.read_csv(root / "ptbxl_database.csv")
    sheet = sheet.set_index(sheet.filename_lr.str[-8:]).loc[texts(cohort_table(cohort), "record")]
    statements = pd.read_csv(root / "scp_statements.csv", index_col=0)
    codes = statements.index.to_series()
    for level, group in {
        "superclasses": statements.diagnostic_class,
        "subclasses": statements.diagnostic_subclass,
        "rhythms": codes[statements.rhythm == 1],
        "all statements": codes,
    }.items():
        table, group = cohort_table(cohort, Selection(level)), group.dropna().to_dict()
        expected = [
            {group[code] for code in eval(cell) if code in group} for cell in sheet.scp_codes
        ]
        assert list(map(set, diagnoses(table))) == expected
    assert table.domain["IMI"].attributes["meaning"] == "inferior myocardial infarction"
    assert texts(table, "strat_fold") == sheet.strat_fold.astype(str).tolist()
    assert texts(table, "sex") == sheet.sex.map({0: "male", 1: "female"}).tolist()
    np.testing.assert_equal(numbers(table, "age"), sheet.age.replace(300, 90).to_numpy())


def test_ptbxl_is_read_at_one_of_its_rates(folder, tmp_path):
    files = [
        f"records{rate}/0000{n}_{kind}" for rate, kind in ((100, "lr"), (500, "hr")) for n in (1, 2)
    ]
    sheet = "ecg_id,scp_codes,filename_lr,filename_hr\n"
    sheet += "".join(f"{n + 1},{{'AFIB': 0.0}},{files[n]},{files[n + 2]}\n" for n in (0, 1))
    paths = folder(files, sheet)
    assert texts(import_ecg(paths), "record") == ["00001_lr", "00002_lr"]
    cohort = read_cohort(paths, columns=SheetColumns(record="filename_hr"))
    assert [file.stem for file in cohort.files] == ["00001_hr", "00002_hr"]
    shutil.rmtree(tmp_path / "records100")
    assert texts(import_ecg(paths), "diagnosis") == ["AFIB", "AFIB"]


def test_the_challenges_headers(public_data):
    cohort = read_cohort([public_data / "chapman"])
    table = cohort_table(cohort)
    assert len(table) == 200 and not cohort.skipped and not cohort.unmatched
    first = {"atrial fibrillation", "right bundle branch block", "T-wave abnormality"}
    assert set(diagnoses(table)[0]) == first
    assert not any(var.name.isdigit() for var in table.domain.class_vars)
    assert (numbers(table, "age")[0], texts(table, "sex")[0]) == (85, "male")

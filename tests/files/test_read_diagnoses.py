import pytest

from orangecontrib.funcboost.core.files.diagnoses import SheetColumns, read_diagnoses

EXPECTED = {"00100": ("AF", "HTN"), "00101": ("AF",), "00102": ("healthy",)}


@pytest.fixture
def read(tmp_path):
    def read(text, **chosen):
        (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        return read_diagnoses(tmp_path / "sheet.csv", chosen=SheetColumns(**chosen))

    return read


def diagnoses(sheet):
    return {name: record.diagnoses for name, record in sheet.records.items()}


@pytest.mark.parametrize(
    "text",
    [
        "record,diagnosis\n00100,AF; HTN\n00101,af \n00102,healthy\n",
        "Ward 3, spring\n\nRecord ID,Diagnosis\n00100,AF; HTN\n00101,AF\n00102,healthy\n",
        "file;dx\n00100;AF, HTN\n00101;AF\n00102;healthy\n",
        "record,diagnosis\n00100,AF\n00101,AF\n00100,HTN\n00100,af\n00102,healthy\n",
        "id,diagnosis 1,diagnosis 2\n00100,AF,HTN\n00101,AF,\n00102,healthy,\n",
        "00101,AF\n00100,AF\n00100,HTN\n00102,healthy\n",
        "record,diagnosis,Secondary diagnosis\n00100,AF,HTN\n00101,AF,none\n00102,healthy,none\n",
        "id,diagnosis date,final diagnosis\n00100,2020,AF;HTN\n00101,2020,AF\n00102,2021,healthy\n",
        "ecg_id,filename,dx\n1,00100,\"['AF', 'HTN']\"\n2,00101,['AF']\n3,00102,['healthy']\n",
        "record,male,AF,HTN\n00100,1,yes,1\n00101,0,Yes,0\n00102,1,no,0\n",
        "record\tAF\tHTN\n00100\tx\tx\n00101\tx\t\n00102\t\t\n",
        "record,AF,HTN\n00100,✓,x\n00101,✓,\n00102,,\n",
        "record,AF,HTN\n00100,AF,Checked\n00101,AF,Unchecked\n00102,,Unchecked\n",
        "record,AF,HTN\n00100,yes (paroxysmal),WAHR\n00101,yes,FALSCH\n00102,no,FALSCH\n",
        "record,AF,HTN,noisy,exclude\n00100,1,1,0,0\n00101,1,0,0,0\n00102,0,0,1,1\n",
        "record,AF,HTN\n00100,1,1\n00101,1,0\n00102,0,0\nn,2,1\n%,67,33\n",
        "record,diagnosis confirmed,rhythm\n00100,yes,AF+HTN\n00101,no,AF\n00102,yes,healthy\n",
        "record,age,ward,Urteil\n00100,1,w,AF;HTN\n00101,2,z,AF\n00102,3,w,healthy\n",
        "record,AF,HTN,ward\n00100,1,1,-\n00101,1,0,East\n00102,0,0,West\n",
        "record,dx,since,ICD-10\n00100,AF,2019,I48\n,HTN,2020,I10\n00101,AF,,\n00102,healthy,,\n",
        "record,dx\n00101,AF\n00100,ditto\n00100,HTN\n00102,healthy\n,AF=fibrillation\n",
    ],
)
def test_forms_of_one_sheet(read, text):
    assert diagnoses(read(text)) == EXPECTED


def test_the_row_numbers_of_pandas_need_no_name(read):
    sheet = read(",record,diagnosis\n0,a,AF\n1,b,WNL\n2,c,AF\n")
    assert diagnoses(sheet) == {"a": ("AF",), "b": ("WNL",), "c": ("AF",)}


def test_patients_and_other_columns(read):
    sheet = read("record;patient;age;ward;diagnosis\na;007;63,5;01;AF\nb;;;02;\n")
    assert [record.patient for record in sheet.records.values()] == ["007", None]
    assert sheet.other.loc["a"].tolist() == ["63,5", "01"]


@pytest.mark.parametrize("column", ["Patient #", "MRN", "pid", "name", "ID"])
def test_the_patients_are_found_under_other_names(read, column):
    sheet = read(f"{column},record,dx\np,a,AF\np,b,AF\nq,c,healthy\n")
    assert [record.patient for record in sheet.records.values()] == ["p", "p", "q"]


@pytest.mark.parametrize("both", ["AF + HTN", "AF/HTN", "AF and HTN", '"AF\nHTN"'])
def test_joined_diagnoses_are_split_where_each_stands_alone(read, both):
    found = diagnoses(read(f"record,dx\na,{both}\nb,AF\nc,HTN\nd,s/p CABG\n"))
    assert found["a"] == ("AF", "HTN") and found["d"] == ("s/p CABG",)


def test_an_unknown_diagnosis_is_not_healthy(read):
    assert diagnoses(read("record,diagnosis\na,AF\nb,\n"))["b"] == ()
    assert diagnoses(read("record,AF\na,yes\nb,\nc,no\n")) == {
        "a": ("AF",),
        "b": (),
        "c": ("healthy",),
    }


def test_letters_of_classes_are_no_yes_and_no(read):
    assert [*diagnoses(read("a,N\nb,N\nc,A\nd,N\n")).values()] == [("N",), ("N",), ("A",), ("N",)]


@pytest.mark.parametrize("text", ["record,age\na,60\nb,70\n", "record,ward,room\na,w,r\nb,w,r\n"])
def test_other_columns_are_not_taken_for_diagnoses(read, text):
    assert diagnoses(read(text)) == {"a": (), "b": ()}


@pytest.mark.parametrize("name", ["Diabetes, type 2", "AF, paroxysmal", "MI (anterior, large)"])
def test_a_comma_inside_a_name_stays(read, name):
    assert diagnoses(read(f'record,dx\na,"{name}"\nb,AF\nc,"AF, HTN"\n'))["a"] == (name,)


def test_other_cells_show_what_separates_diagnoses(read):
    found = diagnoses(read('record,dx\na,"Flutter, Gout"\nb,"Gout, Asthma"\nc,"Gout\nFlutter"\n'))
    assert [*found.values()] == [("Flutter", "Gout"), ("Gout", "Asthma"), ("Gout", "Flutter")]


@pytest.mark.parametrize("both", ["AF, gout", "AF/gout", "AF and gout"])
def test_a_mark_that_no_other_cell_explains_is_asked_about(read, both):
    text = f'record,dx\na,"{both}"\nb,AF\n'
    with pytest.raises(ValueError, match="what Commas mean"):
        read(text)
    assert diagnoses(read(text, commas=True))["a"] == ("AF", "gout")
    assert diagnoses(read(text, commas=False))["a"] == (both,)


def test_doubt_is_no_diagnosis(read):
    sheet = read("record,dx\na,AF\nb,AF?\nc,pending\nd,MI; ?AF\n")
    assert [record[1:] for record in sheet.records.values()] == [
        (("AF",), ()), ((), ("AF",)), ((), ()), (("MI",), ("AF",))
    ]  # fmt: skip


def test_a_disease_that_is_mostly_unknown_is_not_dropped(read):
    sheet = read("record,AF,HTN\na,unknown,0\nb,not assessed,0\nc,1,0\nd,unknown,1\n")
    assert diagnoses(sheet) == {"a": (), "b": (), "c": ("AF",), "d": ("HTN",)}


def test_a_minus_is_a_class_beside_a_plus(read):
    assert [*diagnoses(read("record,dx\na,+\nb,++\nc,-\n")).values()] == [("+",), ("++",), ("-",)]


def test_not_normal_is_neither_healthy_nor_unknown(read):
    assert diagnoses(read("record,normal,AF\na,1,0\nb,0,1\nc,0,0\n"))["c"] == ("other",)


@pytest.mark.parametrize(
    "text, message",
    [
        ("record,patient,dx\na,p,AF\na,q,AF\n", "two patients"),
        ("record,class,rhythm\na,w,AF\nb,w,AF\nc,z,MI\n", "Choose the Diagnosis columns"),
        ("record,dx\na,AF\nb,AF, HTN\nc,AF\n", "put quotes"),
        ("record,dx\n", "no recordings"),
        ("record,referral diagnosis,final diagnosis\na,AF,healthy\nb,MI,MI\n", "could be in"),
        ("record,type,Urteil\na,rest,AF\nb,stress,SR\nc,rest,AF\n", "could be in"),
        ("record,site\na,Leeds\nb,York\nc,York\n", "Choose the Diagnosis columns"),
        ("record,AF,HTN\na,paroxysmal,0\nb,persistent,1\nc,no,0\n", "'AF' holds paroxysmal"),
        ("record,AF,HTN\na,1,0\nb,2,1\nc,2,0\n", "'AF' holds 2"),
        ("record,dx\na,AF\nb,MI\na,healthy\n", "another rules it out"),
        ("record,AF\na,1\nb,0\na,0\n", "another rules it out"),
        ("record,dx,present\na,AF,yes\na,MI,no\nb,AF,no\n", "'present' denies"),
        ("record,reader,dx\na,X,AF\na,Y,flutter\nb,X,AF\n", "differ by 'reader'"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)

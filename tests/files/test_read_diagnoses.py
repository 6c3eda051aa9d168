import pytest

from orangecontrib.funcboost.core.files.diagnoses import read_diagnoses

EXPECTED = {"00100": ("AF", "HTN"), "00101": ("AF",), "00102": ("healthy",)}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        return read_diagnoses(tmp_path / "sheet.csv")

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
    ],
)
def test_forms_of_one_sheet(read, text):
    assert diagnoses(read(text)) == EXPECTED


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


def test_a_comma_inside_a_name_stays(read):
    assert diagnoses(read('record,dx\na,"Diabetes, type 2"\nb,AF\n'))["a"] == ("Diabetes, type 2",)


@pytest.mark.parametrize(
    "text, message",
    [
        ("record,patient,dx\na,p,AF\na,q,AF\n", "two patients"),
        ("record,class,rhythm\na,w,AF\nb,w,AF\nc,z,MI\n", "Choose the Diagnosis columns"),
        ("record,dx\na,AF\nb,AF, HTN\nc,AF\n", "put quotes"),
        ("record,dx\n", "no recordings"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)

"""What a column means, by its name and by its values: the patient, the class, the record...

The patterns match names in the form that `name_key` gives.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_CODE = r"( ?\(?(id|no|nr|num|number|code|name|#)\.?\)?)?"
PATIENT = (
    r"(patient|subject|participant|person|individual|volunteer|proband|donor|animal|pat|pt|subj"
    rf"|paciente|sujeto|пациент){_CODE}|p ?id|mrn"
)
RECORD = [  # in order of preference
    r"(\w+ )?file ?(name|path)?( \w+)?|path|archivo|datei|файл",
    rf"(record(ing)?|ecg|exam|study|registro|запись){_CODE}",
    r"id|name",
]
ID = (
    r"(sample|curve|spectrum|series|record(ing)?|file|specimen|case|station|well( position)?"
    rf"|muestra|probe|образец){_CODE}|id|name|.* id"
)
REPEAT = (
    r"(visit|trial|rep|repeat|replicate|repetition|scan|session|run|beat|window|visita|besuch"
    rf"|визит){_CODE}"
)
DIAGNOSIS = (
    r"((primary|main|secondary|second|other|additional) )?"
    r"(diagnos[ie]s|dx|diseases?|diagn[oó]sticos?|diagnosen?|диагноз)( ?\d+)?"
)
CLASS = [  # in order of preference
    r"class(es)?|class ?(label|name)|clase|classe|klasse|класс",
    DIAGNOSIS,
    r"labels?|target|etiqueta|метка",
    r"rhythm|outcome|condition|status",
    r"group|category|type|grupo|gruppe|группа",
]
AGE = r"(patient ?)?(age|edad|alter|âge|возраст)\b.*"
SEX = r"(patient ?)?(sex|gender|sexo|sexe|geschlecht|пол)\b.*|(is )?(fe)?male"
SPLIT = r"(\w+ )?(split|fold)|set|subset|partition"
CHANNEL = rf"(channel|lead|variable|sensor|dim(ension)?|measure|canal|kanal|канал){_CODE}"
VALUE = r"(values?|y|signal|intensity|absorbance|amplitude|valor|wert|значение)\b.*"
AXIS = (
    r"((elapsed |retention )?time ?(stamp|point|step)?|wave ?(length|number)?s?|raman shift|lambda"
    r"|freq(uency)?|grid|nm|cm-1|1/cm|m/z|ppm|chemical shift|tiempo|longitud de onda|zeit|temps"
    r"|wellen(länge|zahl)|longueur d.onde|время|длина волны)\b.*"
    r"|(t|x|x.axis|wl|argvals?|seconds|ms)( ?[(\[].*)?"
)
# These name the axis in one file and describe the curve in another.
MAYBE_AXIS = (
    r"(age|date|day|week|month|year|hour|minute|position|depth|point|step|energy|angle|potential"
    r"|2 ?theta|cycle|edad|fecha|datum|zyklus|дата|возраст)s?\b.*"
)
TEMPERATURE = r"temp(eratur\w*)?(\W.*)?|t ?°.*"
SUMMARY = (
    r"([^\d ]+ )?((grand )?total|sum|mean|average|avg|median|sd|sem|st(d|andard)?[ .]*dev\w*|std"
    r"|mittelwert|media|moyenne|среднее|итого)(( of)? [^\d ]+)?:?|min(imum)?|max(imum)?"
)
# Captions of tables that hold no curves, or none that were measured.
STATISTICS = r".*\b(summary|statistics|means|averages)\b.*"
RESULTS = rf".*\b(results?|peaks?|settings|parameters|ergebnis(se)?)\b.*|{STATISTICS}"
REMARK = r".*\b(notes?|comments?|remarks?|report)"
# Where, when and by whom something was measured.
CIRCUMSTANCE = (
    r"hospital|(site|cent(er|re)|device|instrument|operator|nurse|doctor|batch|plate)"
    rf"{_CODE}|.*\b(date|by)s?\b.*"
)
# Many patients share these, however much the values look like ids.
_SHARED = (
    rf"{CIRCUMSTANCE}|icd ?\d*{_CODE}"
    r"|.*\b(time|year|month|week|day|height|weight|rate|score|dose)s?\b.*"
    r"|country|state|province|region|county|city|town|origin|species|variety|cultivar|brand"
    rf"|{REMARK}|.*[(\[](?!.*\b(id|tag|code)\b).*[)\]]"
)
_ID_WORD = r".*\b(id|no|nr|number|code|name|#)|.*[a-z]id"
_ID_PADDING = re.compile(r"^0+(?=\d)|(?<=[a-z])[- ](?=\d)|(?<=\d{3}) (?=\d{3})")
_ANIMAL = r"mouse|rat|rabbit|pig|dog|cow|fish"  # with numbers under it; words may be strains

YES = frozenset(["yes", "y", "1", "1.0", "true", "x", "+", "sí", "si", "ja", "oui", "да"])
NO = frozenset(["no", "n", "0", "0.0", "false", "-", "nein", "non", "нет"])
YES |= {"positive", "pos", "present"}
NO |= {"negative", "neg", "absent"}
UNKNOWN = frozenset(["", "-", "?", "na", "n/a", "nan", "none", "unknown"])
_SPLITS = r"train(ing)?|test(ing)?|val(id|idation)?|dev|cal(ibration)?|hold ?out"
_SEXES = {
    "male": r"m|male|man|boy|männlich|masculino|hombre|homme|м|муж\w*",
    "female": r"f|w|female|woman|girl|weiblich|femenino|mujer|femme|ж|жен\w*",
}
# In order of preference, so that "healthy" wins over a "no" beside it.
_HEALTHY = (
    "healthy", "healthy control", "healthy controls", "normal", "normal sinus",
    "normal sinus rhythm", "normal rhythm", "normal ecg", "nsr", "norm", "control", "controls",
    "wnl", "within normal limits", "nad", "no abnormality",
    "sinus rhythm", "sinus", "sr", "sano", "sana", "sanos", "sain", "gesund", "здоров", "здоровые",
    "здоровый", "норма", "n", "none", "negative", "no", "false",
)  # fmt: skip


def name_key(name: str) -> str:
    """What names have in common that differ only in case, spacing or a final period."""
    name = unicodedata.normalize("NFKC", name).casefold().replace("_", " ")
    return " ".join(name.split()).removesuffix(".")


def is_named(name: str, *patterns: str) -> bool:
    return re.fullmatch("|".join(patterns), name_key(name)) is not None


def named(names: Iterable[str], *patterns: str) -> list[str]:
    """The names that match the first of the patterns that any of them matches."""
    matches = ([name for name in names if is_named(name, pattern)] for pattern in patterns)
    return next(filter(None, matches), [])


def healthy_class(names: Iterable[Any]) -> Any:
    """The name that seems to stand for the healthy, or None."""
    plain = {" ".join(re.findall(r"[^\W_]+", str(name).casefold())): name for name in names}
    return next((plain[word] for word in _HEALTHY if word in plain), None)


def sex_of(word: str) -> str | None:
    """Either "male" or "female". A number says neither: cohorts code the sexes both ways."""
    return next((sex for sex, pattern in _SEXES.items() if is_named(word, pattern)), None)


def is_split(words: Iterable[str]) -> bool:
    """Whether a column's values are such as "train" and "test", whatever its name."""
    words = set(words) - {""}
    return bool(words) and all(is_named(word, _SPLITS) for word in words)


def filled_down(cells: np.ndarray) -> np.ndarray:
    """Text with its merged cells filled, so that each value holds until the next.

    Cells are taken for merged if each value stands once, or if the values stand at even steps.
    """
    given = np.flatnonzero(cells != "")
    merged = len(cells) - len(given) >= max(2, len(cells) / 20)
    spans, count = np.diff(given, append=len(cells)), len(set(cells[given]))
    if merged and cells[0] and count > 1 and (count == len(given) or np.ptp(spans) == 0):
        return cells[given].repeat(spans)
    return cells


def patient_names(column: ArrayLike) -> np.ndarray:
    """A column of text or numbers as ids, with None where the patient is unknown.

    Merged cells are filled down. `P07` and `p-07` are one patient, as are `007`, `7` and `7.0`, and
    `943 476 5919` and `9434765919`.
    """
    codes, distinct = pd.factorize(np.asarray(column, dtype=object))
    first_spelling = dict.fromkeys(UNKNOWN | {'"', '-"-', "〃"}, "")  # ditto marks too
    texts = [re.sub(r"^(\d+)\.0$", r"\1", str(value).strip()) for value in distinct]
    names = [first_spelling.setdefault(_ID_PADDING.sub("", name_key(t)), t) for t in texts]
    cells = filled_down(np.array([*names, ""], dtype=object)[codes])
    return np.where(cells == "", np.array(None), cells)


def find_patient_column(columns: pd.DataFrame, classes: ArrayLike | None = None) -> str | None:
    """The column that tells whose each row is: one named so, or else ids that repeat.

    `columns` are text or numbers, and do not include the class. `classes` gives each row's class.
    """
    for name in named(columns, PATIENT):
        answers = {name_key(str(value)) for value in columns[name].dropna().unique()}
        if answers - YES - NO - {""}:  # a column of yes and no tells patients from controls
            return name
    ranks = {}
    for name in columns:
        if is_named(name, REPEAT, AGE, SEX, SPLIT, CHANNEL, _SHARED, *CLASS):
            continue
        rows = pd.DataFrame({"id": patient_names(columns[name]), "class": classes})
        rows = rows[rows["id"].notna()]
        count = rows["id"].nunique()
        if not 2 < count < len(rows) or 2 * len(rows) < len(columns):
            continue
        if count == rows["class"].nunique() == len(rows.drop_duplicates()):  # the class again
            continue
        if is_named(name, ID):
            ranks[name] = (2, -count)  # a sample's id keeps more rows together than a scan's
            continue
        numbered = is_named(name, _ANIMAL) and rows["id"].str.isdigit().all()
        named_so = bool(numbered) or is_named(name, _ID_WORD)
        if _looks_like_ids(rows["id"], rows["class"], named_so):
            ranks[name] = (named_so, count)  # a trait has fewer values than an id
    return max(ranks, key=ranks.__getitem__, default=None)


def _looks_like_ids(ids: pd.Series, classes: pd.Series, named_so: bool) -> bool:
    """Whether values that repeat are ids, and not categories, dates or measurements."""
    sizes = ids.value_counts()
    values = sizes.index.str
    if values.fullmatch(r"-?\d*[.,]\d+|\d+[-./]\d+[-./]\d+([ T].*)?|(\S+ ){4}.*").mean() > 0.2:
        return False
    whole = values.fullmatch(r"\d+").all()
    coded = not whole and values.contains(r"\d").all()
    many = len(sizes) > 3 and len(sizes) ** 2 >= len(ids)
    if 3 * sizes.max() > len(ids) + 1 or not (many or named_so or (coded and len(sizes) > 4)):
        return False
    if named_so or coded:
        return True
    # A measurement or a category repeats by chance. An id's rows have more in common.
    repeats = len(ids) - len(sizes)
    adjacent = (ids == ids.shift()).sum() >= max(2, 0.8 * repeats)
    balanced = sizes.min() == sizes.max()
    agreeing = (classes == classes.groupby(ids).transform("first"))[ids.duplicated()].sum()
    by_chance = (classes.value_counts(normalize=True) ** 2).sum()
    one_class_each = agreeing >= 0.9 * repeats and by_chance ** float(agreeing) < 0.001
    if adjacent or balanced or one_class_each:
        return True
    if not whole:
        return len(sizes) >= max(20, len(ids) / 5)
    numbers = sizes.index.astype(float)
    counted = numbers.min() <= 1 and len(sizes) > max(20, 0.9 * numbers.max())
    return counted or numbers.min() >= 10_000

"""What the name of a column says about its role. Patterns match `name_key` forms."""

import re
from collections.abc import Iterable

from .cells import name_key

_CODE = r"( ?(id|no|nr|number|code|name))?"
PATIENT = rf"(patient|subject|participant|paciente|пациент){_CODE}"
ID = (
    rf"(sample|curve|spectrum|series|record(ing)?|file|specimen|case|station|muestra|probe|образец)"
    rf"{_CODE}|id|name|.* id"
)
REPEAT = rf"(visit|trial|rep|replicate|repetition|session|run|beat){_CODE}"
CLASS = [
    r"class(es)?|class ?(label|name)|clase|classe|klasse|класс",
    r"labels?|target|diagnosis|etiqueta|метка|диагноз",
    r"group|category|outcome|condition|type|grupo|gruppe|группа",
]
CHANNEL = rf"(channel|lead|variable|sensor|dim(ension)?|measure|canal|kanal|канал){_CODE}"
VALUE = r"(values?|y|signal|intensity|absorbance|amplitude|valor|wert|значение)\b.*"
AXIS = (
    r"(time ?(stamp|point|step)?|wave ?(length|number)s?|raman shift|lambda|freq(uency)?|grid|nm"
    r"|cm-1|1/cm|m/z|ppm|tiempo|longitud de onda|zeit|wellenlänge|temps|время|длина волны)\b.*"
    r"|(t|x|wl|argvals?|seconds|ms)( ?[(\[].*)?"
)
# These name the axis in one file and describe the curve in another.
MAYBE_AXIS = (
    r"(age|date|day|week|month|year|hour|minute|position|depth|point|step|energy|angle|edad|fecha|datum|дата|возраст)"
    r"s?\b.*"
)
SUMMARY = r"((grand )?total|sum|mean|average|median|sd|sem|st(d|andard)?[ .]*dev\w*|std|min|max):?"
SPLIT = r"split|fold|set|subset|partition"


def is_named(name: str, *patterns: str) -> bool:
    return re.fullmatch("|".join(patterns), name_key(name)) is not None


def named(names: Iterable[str], *patterns: str) -> list[str]:
    """The names that match the first of the patterns that any of them matches."""
    matches = ([name for name in names if is_named(name, pattern)] for pattern in patterns)
    return next(filter(None, matches), [])

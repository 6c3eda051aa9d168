"""A study in words: a clinician's, or a chemist's."""

from typing import NamedTuple

from ...core import roles
from ...core.validation.scores import HEALTHY, Finding
from ..ecg.tables import has_recordings
from ..tables import Layout, Mismatch
from .participants import Participants
from .study import DiagnosisStudy, Study


class Words(NamedTuple):
    patient: str
    disease: str

    def counted(self, patients: int) -> str:
        return f"{patients:,} {self.patient}{'' if patients == 1 else 's'}"


CLINIC, LABORATORY = Words("patient", "disease"), Words("sample", "class")


def words_for(cohort: Participants) -> Words:
    """A chemist's for curves and quantities, unless something speaks of patients."""
    domain, column = cohort.data.domain, cohort.patient_column
    if column is not None and roles.is_named(column.name, r"(sample|specimen|muestra|probe).*"):
        return LABORATORY
    named = column is not None and roles.is_named(column.name, roles.PATIENT)
    diagnosed = any(roles.is_named(var.name, roles.DIAGNOSIS) for var in domain.class_vars)
    if named or diagnosed or cohort.healthy is not None or has_recordings(domain):
        return CLINIC
    try:
        Layout.of(domain)
    except Mismatch:
        return LABORATORY if cohort.numeric else CLINIC
    return LABORATORY


def disease_title(cohort: Participants, disease: int | None) -> str:
    return "Mean of all" if disease is None else cohort.names[disease]


def against_title(cohort: Participants, finding: Finding, words: Words) -> str:
    if finding.against != HEALTHY:
        return finding.against if words == CLINIC else "the rest"
    return "none of these" if cohort.healthy is None else cohort.names[cohort.healthy]


def validation_title(study: Study, name: str) -> str:
    """How a candidate was tested, to stay with its model. It names no column or file."""
    patients = words_for(study.cohort).counted(study.cohort.n_patients)
    if study.split.cross_validated and study.candidates[name].learner:
        return f"cross-validation on {patients}"
    return f"a test on {patients} that the model had not seen"


def summary(study: Study) -> str:
    """What was done, in a few sentences."""
    words = words_for(study.cohort)
    return " ".join(filter(None, [_split(study, words), _grouping(study, words), _rule(study)]))


def _split(study: Study, words: Words) -> str:
    split, design = study.split, study.split.design
    tested = words.counted(study.cohort.n_patients)
    if not any(each.learner for each in study.candidates.values()):
        return f"Tested on {tested}, with the model frozen."
    if split.cross_validated:
        folds = f"{split.folds.max() + 1} folds" + (f" by {design.folds}" if design.folds else "")
        return f"{tested} in {folds}, none of which splits a {words.patient}."
    training, where = split.training, "of the test data"
    if split.testing.data is training.data and split.parts is not None:
        where = f"with {design.folds} {design.test_fold}"
        if split.threshold_part is not None:
            training = training.only(split.parts != split.threshold_part)
    return f"Trained on {words.counted(training.n_patients)} and tested on the {tested} {where}."


def _grouping(study: Study, words: Words) -> str:
    cohort, patient = study.cohort, words.patient
    rows, column = len(cohort.rows), cohort.patient_column
    if not cohort.names_patients:
        unit = "row" if column is None or rows == cohort.n_patients else "recording"
        copies = ", but for exact copies" if column is None and rows > cohort.n_patients else ""
        kind = "patient" if words == CLINIC else "sample or patient"
        source = f"With no {kind} column, each {unit} was taken as another {patient}{copies}."
    else:
        source = f"The {patient}s are in the column '{column}'."
    if rows == cohort.n_patients:
        return source
    if len(study.case_rows) < rows:
        return f"{source} The {rows:,} rows are averaged by {patient}."
    return f"{source} Each of the {rows:,} rows is scored."


def _rule(study: Study) -> str:
    if not isinstance(study, DiagnosisStudy):
        return ""
    split, sentences = study.split, []
    learned = [name for name, each in study.candidates.items() if each.learner]
    if len(learned) < len(study.candidates):
        sentences.append("A saved model keeps its own thresholds.")
    if learned and study.outcomes[learned[0]].rule.calls_likeliest:
        sentences.append("The likeliest class is called.")
    elif learned:
        goal, first = str(study.goal), study.outcomes[learned[0]].rule.first
        if first is not None and study.goal.disease is not None:
            goal += f" for {split.training.names[first]}"
        source = "the other folds" if split.cross_validated else "held-out training rows"
        if split.threshold_part is not None:
            source = f"{split.design.folds} {split.threshold_part}"
        sentences.append(f"Thresholds come from {source}, and aim at {goal}.")
    return " ".join(sentences)

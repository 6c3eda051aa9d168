"""What a user must be told of a study: what it could not test, and what it chose by itself."""

from ..tables import listed
from .diagnostic import DiagnosticReport
from .participants import THIS_STEP, disease_names
from .split import TRAINED_ON
from .study import DiagnosisStudy, Study
from .wording import words_for


def warnings(study: Study) -> list[str]:
    split = study.split
    cohorts = [study.cohort] if split.cross_validated else [split.training, study.cohort]
    own = [each for cohort in cohorts for each in cohort.left_out if each.step == THIS_STEP]
    refused = sum(each.rows for each in own if each.reason == TRAINED_ON)
    other = sum(each.rows for each in own) - refused
    patient = words_for(study.cohort).patient
    texts = []
    if refused:
        texts.append(f"Rows refused because their {patient} was trained on: {refused}.")
    if other:
        texts.append(f"Rows left out: {other}. The tab Left out says why.")
    return texts + _untested(study) if isinstance(study, DiagnosisStudy) else texts


def _untested(study: DiagnosisStudy) -> list[str]:
    cohort, lists = study.cohort, {}
    present = list(dict.fromkeys(contrast.disease for contrast in study.reference.contrasts()))
    known: set[int] = set()
    for name, candidate in study.candidates.items():
        known |= {disease for disease in present if candidate.columns[disease] is not None}
        if candidate.model is None:
            continue
        found = {candidate.columns[d] for d in [*present, cohort.healthy] if d is not None}
        told = enumerate(disease_names(candidate.model.domain))
        healthy = study.outcomes[name].rule.healthy
        absent = [own for column, own in told if column not in found and column != healthy]
        lists[f"{name} is not tested for what this cohort lacks"] = absent
        lists[f"{name} does not know"] = [
            cohort.names[d] for d in present if candidate.columns[d] is None
        ]
    few = [cohort.names[d] for d in present if d in known and d not in study.contrasts]
    lists[f"Too few {words_for(cohort).patient}s to test"] = few
    texts = [f"{start}: {listed(names, 30)}." for start, names in lists.items() if names]
    return texts + [
        f"{name} has no thresholds, so it calls what is likeliest. To get a model with "
        "thresholds, save the Model output of this widget after testing its learner."
        for name, each in study.candidates.items()
        if each.learner is None and each.model is not None and each.model.validation is None
    ]


def automatic_choices(report: DiagnosticReport) -> dict[str, tuple[str, list[str]]]:
    """For each setting that was left automatic, what it came to, and any options that it has."""
    study, design, training = report.study, report.study.split.design, report.study.split.training
    choices: dict[str, tuple[str, list[str]]] = {
        "learner": (next(iter(study.candidates)), list(study.candidates))
    }
    if not design.patient:
        choices["patient"] = str(training.patient_column) if training.names_patients else "none", []
    if not design.healthy:
        healthy = training.healthy
        choices["healthy"] = "none" if healthy is None else training.names[healthy], []
    if isinstance(study, DiagnosisStudy):
        names = study.cohort.names
        tested = [disease for disease in study.findings(report.learner) if disease is not None]
        usual = study.cohort.choose_disease(tested)
        choices["disease"] = names[usual], [names[disease] for disease in tested]
    return choices

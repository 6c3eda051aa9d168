"""One recording's report as HTML, for the widget and for print."""

import math
from itertools import zip_longest

from ...adapters.diagnosis.patient_report import PatientReports, Reason
from .report import percent, plain

RESEARCH_ONLY = "For research only. This is not a diagnosis, and not a medical device."
NOT_EXCLUDED = "Conditions outside the training data are not excluded."
COHORT_MIX = (
    "The probabilities assume the training cohort's mix of patients. "
    "Where a disease is rarer than it was there, they are too high."
)
UNCALIBRATED = (
    "These probabilities are as the learner gives them and may not be calibrated. "
    "Check them with Diagnostic Test and Calibration Plot."
)


def patient_page(reports: PatientReports, index: int) -> str:
    recording = reports.recordings[index]
    parts = [f"<h2>{plain(recording.name)}</h2>"]
    facts = [f"Signal quality: <b>{plain(recording.quality)}</b>. {plain(recording.remark)}"]
    if recording.patient not in ("", recording.name):
        facts.insert(0, f"Patient: {plain(recording.patient)}")
    if len(recording.rows) > 1:
        facts.append(f"Each number is the mean over its {len(recording.rows)} beats or windows.")
    elif len(recording.rows) and reports.beats_read:
        facts.append(
            f"The model read one stretch of about {reports.beats_read} beats, as in training. "
            "It says nothing about the rest of the recording."
        )
    parts.append(f"<p>{'<br>'.join(facts)}</p>")
    if not len(recording.rows):
        parts.append("<p><b>No result.</b> This recording cannot be judged.</p>")
        notes = [RESEARCH_ONLY]
    else:
        reasons = reports.reasons(recording)
        ranked = sorted(zip(reports.probabilities[index], reports.diseases, strict=True))[::-1]
        parts += [_disease(reports, name, chance, reasons.get(name)) for chance, name in ranked]
        notes = [RESEARCH_ONLY, COHORT_MIX, *[UNCALIBRATED] * (not reports.calibrated)]
        if reasons:
            notes.append(
                "Value: for a trigram, how often it occurs. Odds: what that does to the odds of "
                f"the disease against {plain(reports.model.reference_name)}."
            )
        else:
            notes.append("This kind of model does not say which features spoke for a disease.")
    return "".join([*parts, "<hr>", *(f"<p><i>{note}</i></p>" for note in notes)])


def _disease(
    reports: PatientReports, name: str, chance: float, reasons: tuple[list, list] | None
) -> str:
    share = reports.cohort_share(name)
    lines = [f"Compared with: {plain(', '.join(reports.compared_with(name)))}. {NOT_EXCLUDED}"]
    if share is not None:
        lines.append(f"In the training cohort: {percent(share)}.")
    heading = f"<h3>{plain(name)}: {percent(chance)}</h3><p>{'<br>'.join(lines)}</p>"
    return heading + (_reasons(*reasons) if reasons and any(reasons) else "")


def _reasons(pros: list[Reason], cons: list[Reason]) -> str:
    titles = "Speaks for", "Value", "Odds", "Speaks against", "Value", "Odds"
    rows = [[f"<b>{title}</b>" for title in titles]]
    rows += [[*_cells(pro), *_cells(con)] for pro, con in zip_longest(pros, cons)]
    cell = '<td style="padding-right: 18px; white-space: pre">{}</td>'.format
    return f"<table>{''.join('<tr>' + ''.join(map(cell, row)) + '</tr>' for row in rows)}</table>"


def _cells(reason: Reason | None) -> list[str]:
    if reason is None:
        return [""] * 3
    factor = math.exp(min(abs(reason.log_odds), 7))
    size = "1000+" if factor > 999 else f"{factor:.3g}"
    sign = "&times;" if reason.log_odds > 0 else "&divide;"
    return [plain(reason.feature), f"{reason.value:.4g}", f"{sign} {size}"]

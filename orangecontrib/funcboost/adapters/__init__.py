"""The core for Orange's tables, learners and models. This is the whole public API of that side."""

from ..exports import lazy_exports

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "learners": "FunctionalLogitBoostLearner FunctionalL2BoostLearner "
        "FunctionalAdaBoostLearner NeighborBoostLearner "
        "DistanceDiscriminantLearner KernelNeighborsLearner DepthClassifierLearner",
        "bayes": "RegularizedNBLearner",
        "tables": "curve_columns",
        "curves.files": "curves_to_table",
        "curves.transforms": "TransformCurves",
        "ecg.tables": "import_ecg cohort_table",
        "ecg.heartbeats": "heartbeat_table",
        "ecg.measurements": "measurement_table",
        "ecg.codogram": "codogram_table",
        "ecg.word_counter": "timelines",
        "diagnosis.diagnostic": "DiagnosticTest Choices DiagnosticReport",
        "diagnosis.split": "Design",
        "report.results": "PatientReports",
    },
)

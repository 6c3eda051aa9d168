"""The methods: NumPy in, NumPy out, with neither Orange nor Qt. This is their whole public API."""

from ..exports import lazy_exports

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    {
        # Estimators
        "boosting.additive.logitboost": "LogitBoost",
        "boosting.additive.l2boost": "L2Boost",
        "boosting.voting.adaboost": "AdaBoost",
        "boosting.voting.neighbor": "NeighborBoost",
        "learners.discriminant": "DistanceDiscriminant",
        "learners.kernel": "KernelNeighbors",
        "learners.depth": "DepthClassifier",
        "bayes.estimator": "RegularizedNB",
        # Curves
        "files.curves": "read_curves Curves",
        "files.samples": "read_sample",
        "curves.axis": "Axis",
        "curves.transform": "CurveTransform",
        "curves.differences": "difference_p_values",
        "boosting.explain": "importance contributions stretches",
        "boosting.held_out": "held_out_importance",
        # ECGs
        "files.recordings.reader": "read_ecg open_ecg Recording",
        "files.ecg_folder": "SIMULATED",
        "files.diagnoses": "SheetColumns",
        "ecg.cohort": "read_cohort EcgCohort",
        "ecg.selection": "Selection",
        "ecg.analysis": "analyze_ecg EcgAnalysis",
        "ecg.heartbeats": "BeatCutter",
        "signals.beats": "find_beats Beats",
        "signals.corrections": "Corrections",
        "signals.variability": "variability normal_intervals common_span",
        "ecg.codogram": "codogram trigram_counts word_meaning",
        "ecg.coding": "Coded Coding",
        "ecg.timeline": "Timeline",
        # Validation
        "validation.auc": "compare_auc",
        "validation.diagnostic": "Trial",
        "validation.folds": "patient_folds",
        "validation.thresholds": "Goal",
        "validation.validated": "Validation",
        # Simulated data
        "curves.simulate": "brownian_bridges",
        "bayes.simulate": "simulate_counts",
    },
)

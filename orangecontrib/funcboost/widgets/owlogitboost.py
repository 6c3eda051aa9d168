from ..adapters.learners import FunctionalLogitBoostLearner
from .shared.additive import AdditiveWidget


class OWLogitBoost(AdditiveWidget):
    name = "Functional LogitBoost"
    description = "Classify curves, or find several diagnoses. The learner to try first."
    icon = "icons/FunctionalLogitBoost.svg"
    priority = 40
    keywords = "curves, spectra, time series, boosting, logistic, ecg"

    LEARNER = FunctionalLogitBoostLearner

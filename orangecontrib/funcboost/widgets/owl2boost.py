from ..adapters.learners import FunctionalL2BoostLearner
from .shared.additive import AdditiveWidget


class OWL2Boost(AdditiveWidget):
    name = "Functional L2Boost"
    description = "Predict a quantity from curves, with an interval."
    icon = "icons/FunctionalL2Boost.svg"
    priority = 41
    keywords = "curves, spectra, time series, boosting, regression, pls"

    LEARNER = FunctionalL2BoostLearner
    ERROR_TITLE = "RMSE"

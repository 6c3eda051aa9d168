from ..adapters.learners import FunctionalAdaBoostLearner
from .shared.curve_learner import BaseBoosterWidget


class OWFunctionalAdaBoost(BaseBoosterWidget):
    name = "Functional AdaBoost"
    description = "Boost a learner, each round on its own stretch of the curve."
    icon = "icons/FunctionalAdaBoost.svg"
    priority = 80
    keywords = "curves, boosting, ensemble, SAMME"

    LEARNER = FunctionalAdaBoostLearner

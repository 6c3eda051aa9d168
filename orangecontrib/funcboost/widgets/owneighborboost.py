from ..adapters.learners import NeighborBoostLearner
from .shared.curve_learner import BaseBoosterWidget


class OWNeighborBoost(BaseBoosterWidget):
    name = "Neighbor Boost"
    description = "Boost a learner by raising the weight of the neighbors of misclassified curves."
    icon = "icons/NeighborBoost.svg"
    priority = 90
    keywords = "curves, boosting, ensemble, alternative AdaBoost"

    LEARNER = NeighborBoostLearner

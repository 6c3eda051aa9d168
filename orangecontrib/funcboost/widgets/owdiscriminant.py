from ..adapters.learners import DistanceDiscriminantLearner
from .shared.curve_learner import CurveLearnerWidget


class OWDistanceDiscriminant(CurveLearnerWidget):
    name = "Distance Discriminant"
    description = "Classify curves by their distances to the class means and their derivatives."
    icon = "icons/DistanceDiscriminant.svg"
    priority = 50
    keywords = "curves, functional, Fisher, LDA, centroid"

    LEARNER = DistanceDiscriminantLearner

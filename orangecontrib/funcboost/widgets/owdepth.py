from ..adapters.learners import DepthClassifierLearner
from .shared.curve_learner import CurveLearnerWidget


class OWDepthClassifier(CurveLearnerWidget):
    name = "Depth Classifier"
    description = "Classify a curve by its distance to the most typical curves of each class."
    icon = "icons/DepthClassifier.svg"
    priority = 70
    keywords = "curves, functional, band depth, robust"

    LEARNER = DepthClassifierLearner

from ..adapters.learners import KernelNeighborsLearner
from .shared.curve_learner import CurveLearnerWidget


class OWKernelNeighbors(CurveLearnerWidget):
    name = "Kernel Neighbors"
    description = "Classify a curve by a vote of the curves near it."
    icon = "icons/KernelNeighbors.svg"
    priority = 60
    keywords = "curves, functional, kNN, nearest neighbors, bandwidth"

    LEARNER = KernelNeighborsLearner

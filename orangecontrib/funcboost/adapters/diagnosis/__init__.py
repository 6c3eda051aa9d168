"""Testing learners and models on patients that they have not seen."""

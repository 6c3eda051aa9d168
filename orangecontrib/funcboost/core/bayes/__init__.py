"""The regularized naive Bayes."""

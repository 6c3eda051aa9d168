"""The core as Orange tables, learners, models and transforms."""

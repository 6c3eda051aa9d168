"""Example workflows, listed by Orange Canvas."""

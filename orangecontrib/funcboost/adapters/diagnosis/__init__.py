"""Testing a model on patients, and reporting on one."""

"""A course folder: its settings, assignments, deadlines, and each student's status."""

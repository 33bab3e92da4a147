"""nbgrader's gradebook, read and written a whole student or class at a time."""

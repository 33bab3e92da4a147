"""A student's files: finding the notebook, and rebuilding it in the master's structure."""

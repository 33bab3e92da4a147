"""Reading Python without running it: IPython's syntax, names, and equal code."""

"""Students' pages and the class report."""

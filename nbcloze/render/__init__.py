"""Students' pages and the class report, as HTML that needs no script or network."""

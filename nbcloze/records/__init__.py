"""A course as it is stored: settings, masters, what was handed in, and where students stand."""

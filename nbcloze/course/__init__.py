"""The jobs of an instructor and a TA, one to a file."""

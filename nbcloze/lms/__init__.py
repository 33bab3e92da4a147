"""Learning management systems: who their people are, their downloads, and their imports."""

"""Finding pairs of submissions that share what is rare in their class. It changes no score."""

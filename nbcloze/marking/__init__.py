"""From runs to verdicts: the answer key, second marking and the audit."""

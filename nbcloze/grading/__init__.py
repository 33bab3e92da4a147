"""From a master and a submission to a result: the answer key, tests, holds and second marking."""

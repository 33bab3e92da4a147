"""Testing a master's tests with wrong answers, mutants and other seeds."""

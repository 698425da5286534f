"""The rule language: a rule as text, with symbolic constants and preconditions, which can be proved."""

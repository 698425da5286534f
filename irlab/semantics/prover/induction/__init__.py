"""Proof by induction, for every iteration. Read steps.py, then search.py, which uses the rest."""

"""Proof by induction, for every iteration. Read cuts.py, steps.py and search.py; report.py is the way in."""

"""Proof by induction. Read steps.py, then search.py, which uses the rest. flags.py applies it."""

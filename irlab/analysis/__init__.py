"""Analyses: facts about a function, which passes ask for."""

"""Variants of the vectorizer."""

"""Taggers and classifiers that learn from annotations."""

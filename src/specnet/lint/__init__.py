"""Warnings. Each is a small function whose docstring is its documentation."""

"""Encodings: fitted on training rows, applied, and for targets inverted."""

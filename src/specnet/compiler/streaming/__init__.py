"""Preparing a table that is on disk: a sample for the compiler, and a leader for each other row."""

"""Using what plugins add: datasets, report formats, writers, and blocks in the schema."""

"""Using what plugins add: datasets, report formats, and blocks in the schema."""

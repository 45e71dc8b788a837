"""The column types, and a table's cells as typed columns."""

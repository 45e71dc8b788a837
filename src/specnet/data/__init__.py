"""Reading a table from any source, typing its columns, describing it and splitting it."""

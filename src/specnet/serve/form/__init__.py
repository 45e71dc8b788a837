"""The page on which a visitor tries one row. The server words everything; the script shows it."""

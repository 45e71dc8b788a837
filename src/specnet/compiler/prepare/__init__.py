"""The compiler's first stage: each column's role, the rows in use, and the split."""

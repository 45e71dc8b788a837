"""The run folder: making one, finishing it, finding it and opening it."""

"""Finding and loading plugins, one by one, and only when they are needed."""

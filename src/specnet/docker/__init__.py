"""A folder that builds a serving image."""

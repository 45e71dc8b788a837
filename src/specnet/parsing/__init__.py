"""Numbers, dates, levels and names as people write them: from one text to its value."""

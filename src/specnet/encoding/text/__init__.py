"""The `ngrams` encoding: from a cell's text to its terms, and from those to a short vector."""

"""The compiler's second stage: layers, their wiring and their outputs."""

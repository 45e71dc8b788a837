"""Assembling a trained model's Report: verdicts, baselines and summaries."""

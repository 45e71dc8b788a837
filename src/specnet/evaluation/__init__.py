"""Judging predictions: metrics, calibration, baselines and importance."""

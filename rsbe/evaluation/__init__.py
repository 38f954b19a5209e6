"""Measures, their intervals, and cross-validation."""

"""Builds the starter model and checks its recipe. Not part of the wheel."""

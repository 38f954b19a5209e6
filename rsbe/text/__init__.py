"""Strings to ragged arrays of token ids. No torch, no Spark."""

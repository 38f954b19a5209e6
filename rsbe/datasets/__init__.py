"""Labelled reviews: their labels, splits, batches and shards. No torch."""

"""Analyses of a whole corpus, each written once for both engines. No Spark, and no torch."""

"""The scorer, the model folder and the tuned CPU path. No Spark."""

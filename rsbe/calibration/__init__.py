"""From a network's scores to probabilities and a threshold. No torch."""

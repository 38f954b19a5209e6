"""A trained model as it is stored: its folder and its card."""

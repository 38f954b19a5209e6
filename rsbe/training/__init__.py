"""One training loop, with its batches, splits and calibration."""

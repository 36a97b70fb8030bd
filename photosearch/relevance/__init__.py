"""Does this photo show that? The vocabulary and the one calibration."""

"""What is computed from a `Problem`: estimates, curves, thresholds and findings."""

"""Base rates, tests in sequence, true prevalence and sample sizes."""

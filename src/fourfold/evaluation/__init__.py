"""`evaluate` and `tally`, their results, and how those are shown."""

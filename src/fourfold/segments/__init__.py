"""One model in each segment of its rows."""

"""Choosing a threshold, guaranteeing its constraints, and judging it out of bag."""

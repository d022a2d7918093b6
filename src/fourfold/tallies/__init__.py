"""Tallies: the sufficient statistics that rows are reduced to. They merge, save and load."""

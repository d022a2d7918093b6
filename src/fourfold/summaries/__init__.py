"""Results as plain data: the command line's JSON, and the renderers' input.

`docs/command-line.md` specifies them. Keys may be added within a format, but never change.
"""

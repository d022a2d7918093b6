"""Each evaluation as a summary, which is its JSON, and that summary as text and as a page."""

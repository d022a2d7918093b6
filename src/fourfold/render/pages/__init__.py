"""A result as a page of sentences and tables, and that page as HTML, Markdown or CSV."""

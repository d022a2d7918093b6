"""Pictures of plain data. Matplotlib is imported only when one is drawn."""

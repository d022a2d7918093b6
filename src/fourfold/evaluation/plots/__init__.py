"""The plots of evaluations. Matplotlib is imported only when one is drawn."""

"""How any result is shown: as text, a page, tables or plots. It knows no feature."""

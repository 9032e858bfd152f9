"""Users' files and formulas: from a table as it was saved to the arrays of a regression."""

"""The mathematics of the regression game. Knows nothing of Mesa, pandas, pydantic or files."""

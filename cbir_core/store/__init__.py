"""The DuckDB file that is a whole collection. No other package holds SQL."""

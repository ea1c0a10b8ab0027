"""The journal and DuckDB. The only floor that imports DuckDB."""

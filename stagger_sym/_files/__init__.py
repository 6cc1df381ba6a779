"""Reading tables, and reading and writing model files."""

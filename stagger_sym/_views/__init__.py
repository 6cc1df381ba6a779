"""Terminal views, pictures of the search space, and the report."""

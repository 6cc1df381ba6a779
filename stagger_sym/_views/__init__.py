"""What users read: terminal text, JSON, notebook displays, the picture of the search space, and the report."""

"""Compiled loops. They keep no state of their own, and know nothing of SymPy or the lineage."""

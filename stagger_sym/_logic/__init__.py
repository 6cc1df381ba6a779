"""Characterizations as SymPy expressions: atoms, the canonical form, wording and export."""

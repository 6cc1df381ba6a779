"""Characterizations as SymPy expressions: atoms, the canonical form, conditions in, wording and exports out."""

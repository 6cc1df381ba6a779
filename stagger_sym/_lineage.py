"""Released pickles of characterizations, histories and lineages name this module."""

from stagger_sym._search.lineage import Graph, Move, Node

__all__ = ["Graph", "Move", "Node"]

"""The search space as GraphML, which holds only text and numbers."""

from __future__ import annotations

import io
from typing import Any

import networkx as nx

from stagger_sym._logic.wording import in_words
from stagger_sym._results.history import Snapshot
from stagger_sym._results.record import Record


def graph_of(record: Record, snapshot: Snapshot) -> nx.DiGraph[Any]:
    """A copy of the whole DAG as it stands. Of an earlier time, only the snapshot's part is known."""
    graph: nx.DiGraph[Any] = nx.DiGraph(rows=snapshot.row)
    counted = snapshot.characterizations
    if snapshot.row == record.rows:
        counted += record.frontier
        graph.add_nodes_from((node, {"status": record.lineage.status(node)}) for node in record.lineage.graph)
        graph.add_edges_from(record.lineage.graph.edges(data=True))
    for item in counted:
        graph.add_node(item.node, status=item.status, ls=item.ls, ln=item.ln, **item.counts._asdict())
    for item in counted:
        graph.add_edges_from(((one, item.node) for one in item.sponsors if one in graph), operator=item.operator)
    for node, facts in graph.nodes(data=True):
        facts.update(label=in_words(node.expr), born=node.born, is_rule=node == snapshot.concept)
    return nx.DiGraph(nx.convert_node_labels_to_integers(graph))


def graphml(graph: nx.DiGraph[Any]) -> bytes:
    written = io.BytesIO()
    nx.write_graphml(graph, written, named_key_ids=True, infer_numeric_types=True)
    return written.getvalue()

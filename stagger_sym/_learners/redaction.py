"""Taking the values of an attribute out of all that a learner holds, so that no output can show them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass, replace
from typing import Any

import networkx as nx
from sympy.logic.boolalg import Boolean

from stagger_sym._data.attributes import Attribute
from stagger_sym._data.schema import Schema
from stagger_sym._learners.learner import Learner
from stagger_sym._logic.atoms import Atom, Value
from stagger_sym._results.change import Example
from stagger_sym._search.lineage import Graph


def redact_what_is_set_aside(learner: Learner) -> bool:
    """Ids get stand-ins, and a clock becomes missing. Says whether there was any."""
    attributes = [attribute for attribute in learner.schema.attributes if attribute.needs_redacting]
    for attribute in attributes:
        _redact(learner, attribute, keeps_codes=attribute.kind == "ignored")
        attribute.is_redacted = True
        if attribute.trend:
            attribute.trend.coarsen(learner.window.rows)
    learner.schema.find_clocks()
    return bool(attributes)


def erase(learner: Learner, names: Collection[str]) -> None:
    """For columns that the user now leaves out: it is as if every row had lacked them."""
    for attribute in learner.schema.attributes:
        if attribute.name in names and (attribute.codes or attribute.trend or attribute.needs_redacting):
            _redact(learner, attribute, keeps_codes=False)
            attribute.forget()
    learner.schema.find_clocks()


def restore_returned_values(learner: Learner) -> bool:
    """An attribute that was taken back gets each value again once a row has shown it. Says whether any has."""
    attributes = [attribute for attribute in learner.schema.attributes if attribute.returned]
    for attribute in attributes:
        returned = attribute.restore_returned()
        atoms = _atoms_on(learner, attribute.name)
        _rewrite_learner(learner, _Rewriting({atom: _renamed(atom, returned) for atom in atoms if atom.values}))
        learner.follow_redaction()
    return bool(attributes)


def _redact(learner: Learner, attribute: Attribute, *, keeps_codes: bool) -> None:
    stand_ins = attribute.hide_values()
    atoms: dict[Atom, Atom] = {}
    for atom in _atoms_on(learner, attribute.name):
        if atom.is_threshold:  # like a threshold on a missing value, this matches no row
            atoms[atom] = Atom(attribute.name, "=", attribute.new_stand_in())
        elif atom.values:
            stand_ins |= {value: attribute.new_stand_in() for value in atom.values if value not in stand_ins}
            atoms[atom] = _renamed(atom, stand_ins)
    _rewrite_learner(learner, _Rewriting(atoms, hidden=attribute.name))
    if not keeps_codes:
        learner.erase_column(learner.schema.index[attribute.name])
    learner.follow_redaction()


def _renamed(atom: Atom, names: dict[Value, Value]) -> Atom:
    return Atom(atom.attribute, "in", [names.get(value, value) for value in atom.values])


def _atoms_on(learner: Learner, name: str) -> list[Atom]:
    """In an order that rests on nothing else, since stand-ins are numbered."""
    exprs: set[Boolean] = set()

    def noted(part: Any) -> Any:
        if isinstance(part, Boolean):
            exprs.add(part)
        return part

    _rewrite_learner(learner, noted)
    return sorted({atom for expr in exprs for atom in expr.atoms(Atom) if atom.attribute == name}, key=str)


class _Rewriting:
    def __init__(self, atoms: dict[Atom, Atom], hidden: str | None = None) -> None:
        self._atoms = atoms
        self._hidden = hidden

    def __call__(self, part: Boolean | Example) -> Boolean | Example:
        if not isinstance(part, Example):
            return part.xreplace(self._atoms)
        if self._hidden not in part.values:
            return part
        return replace(part, values=part.values | {self._hidden: None})


def _rewrite_learner(learner: Learner, rewrite: Callable[[Any], Any]) -> None:
    learner.opened = _rewritten(learner.as_opened(), rewrite)
    for name in _state_of(learner):
        setattr(learner, name, _rewritten(getattr(learner, name), rewrite))


def _state_of(holder: Any) -> list[str]:
    """The rule that the user gave is theirs, and a job that gives it again must find it unchanged."""
    return [part.name for part in fields(holder) if part.name != "given"]


def _rewritten(part: Any, rewrite: Callable[[Any], Any]) -> Any:
    """With each expression and example rewritten. It goes by the fields, as a model file does, and so misses none.

    What has not changed is given back itself, and what can change is changed in place.
    """
    if isinstance(part, Boolean | Example):
        return rewrite(part)
    if isinstance(part, Graph):
        return _rewritten_graph(part, rewrite)
    if isinstance(part, list | tuple):
        items = [_rewritten(item, rewrite) for item in part]
        if all(new is old for new, old in zip(items, part, strict=True)):
            return part
        return getattr(part, "_make", type(part))(items)  # a named tuple has `_make`
    return _rewritten_fields(part, rewrite) if is_dataclass(part) and not isinstance(part, Schema) else part


def _rewritten_fields(part: Any, rewrite: Callable[[Any], Any]) -> Any:
    values = {name: _rewritten(getattr(part, name), rewrite) for name in _state_of(part)}
    changed = {name: value for name, value in values.items() if value is not getattr(part, name)}
    if not changed:
        return part
    renewed = replace(part, **changed)  # which works out anew what it derives from its fields
    if part.__dataclass_params__.frozen:
        return renewed
    vars(part).update(vars(renewed))
    return part


def _rewritten_graph(graph: Graph, rewrite: Callable[[Any], Any]) -> Graph:
    nodes = {node: new for node in graph if (new := _rewritten(node, rewrite)) is not node}
    if not nodes:
        return graph
    renamed = Graph()
    renamed.add_nodes_from((nodes.get(node, node), data) for node, data in graph.nodes(data=True))
    nx.set_node_attributes(renamed, {node: node.expr for node in nodes.values()}, "expr")
    # By the sponsored node, so that each keeps the order of its sponsors.
    renamed.add_edges_from((nodes.get(a, a), nodes.get(b, b), data) for a, b, data in graph.in_edges(data=True))
    return renamed

"""A learner as versioned JSON. Reading it builds only declared types, and evaluates nothing."""

from __future__ import annotations

import codecs
import zlib
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError
from stagger_sym._files.arrays import SavedArray
from stagger_sym._learners.learner import Learner
from stagger_sym._logic.atoms import Atom, Literal, Relation, Value
from stagger_sym._logic.forms import Form, to_expr, to_form
from stagger_sym._search.lineage import Error, Graph, Node, Operator, Status

FORMAT = "stagger-sym model"
FORMAT_BY_KEY = "stagger-sym models by key"
# Raise this whenever what a learner saves changes: docs/model-files.md says how.
VERSION = 1


class _Header(msgspec.Struct):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Document(_Header):
    learner: str
    checksum: int
    atoms: msgspec.Raw
    expressions: msgspec.Raw
    state: msgspec.Raw


class _GraphNode(msgspec.Struct, array_like=True):
    node: tuple[int, int]
    order: int
    status: Status
    operator: Operator | None
    error: Error | None
    sponsors: list[tuple[int, int]]


_Atoms = list[tuple[str, Relation, Value | None]]
_Expressions = list[tuple[list[list[tuple[int, bool]]], bool]]


def encode(name: str, learner: Learner) -> bytes:
    learner.update_timeline()
    atoms: dict[Atom, int] = {}
    expressions: dict[Boolean, int] = {}

    def encode_part(part: Any) -> Any:
        if isinstance(part, Boolean):
            return expressions.setdefault(part, len(expressions))
        if isinstance(part, np.ndarray):
            return SavedArray.of(part)
        if isinstance(part, Graph):
            return [
                [node, data["order"], data["status"], data["operator"], data["error"], [*part.pred[node]]]
                for node, data in part.nodes(data=True)
            ]
        if isinstance(part, np.generic):
            return part.item()
        raise NotImplementedError(type(part))

    state = msgspec.json.encode(learner, enc_hook=encode_part)
    forms = [
        ([[(atoms.setdefault(atom, len(atoms)), no) for atom, no in term] for term in terms], negated)
        for terms, negated in map(to_form, expressions)
    ]
    tests = [(atom.attribute, atom.relation, atom.value) for atom in atoms]
    parts = [msgspec.Raw(part) for part in (msgspec.json.encode(tests), msgspec.json.encode(forms), state)]
    return msgspec.json.encode(_Document(FORMAT, VERSION, name, _checksum(*parts), *parts))


def decode(data: bytes, learner_types: Mapping[str, type[Learner]]) -> tuple[str, Learner]:
    """The learner and its name. The error's message is meant to follow the name of the file."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        header = msgspec.json.decode(data, type=_Header)
        if header.format not in (FORMAT, FORMAT_BY_KEY):
            raise ValueError(f"its format is {header.format!r}")
        if header.format == FORMAT and header.version <= VERSION:
            document = msgspec.json.decode(data, type=_Document)
            return document.learner, _read(document, learner_types[document.learner])
    except (msgspec.MsgspecError, ValueError, LookupError, TypeError, RecursionError, zlib.error) as error:
        raise StaggerError(f"is damaged, or is not a stagger-sym model ({error})") from None
    if header.format == FORMAT_BY_KEY:
        raise StaggerError("holds a model for each key; open it with KeyedModels.load")
    raise StaggerError(
        f"was saved by a newer stagger-sym (format {header.version}; this one reads up to {VERSION}): upgrade"
    )


def _checksum(*parts: msgspec.Raw) -> int:
    """Blind to white space and escapes, so that a pretty-printed copy still opens."""
    return zlib.crc32(b"".join(msgspec.json.encode(msgspec.json.decode(part)) for part in parts))


def _read(document: _Document, learner_type: type[Learner]) -> Learner:
    if _checksum(document.atoms, document.expressions, document.state) != document.checksum:
        raise ValueError("its checksum does not match")
    atoms = [Atom(*test) for test in msgspec.json.decode(document.atoms, type=_Atoms)]
    expressions = [
        to_expr(Form(tuple(tuple(Literal(atoms[at], no) for at, no in term) for term in terms), negated))
        for terms, negated in msgspec.json.decode(document.expressions, type=_Expressions)
    ]

    def decode_part(kind: Any, part: Any) -> Any:
        if kind is Graph:
            return _graph(msgspec.convert(part, list[_GraphNode]), expressions)
        if kind in (Boolean, Atom):
            return expressions[part]
        return msgspec.convert(part, SavedArray).restore()

    learner = msgspec.json.decode(document.state, type=learner_type, dec_hook=decode_part)
    journal = learner.journal
    if not journal.changes_reported:  # saved before changes had ids
        changes, journal.changes = journal.changes, []
        for change in changes:
            journal.report(change, change.detected)
    return learner


def _graph(saved: list[_GraphNode], expressions: list[Boolean]) -> Graph:
    graph = Graph()
    nodes = {entry.node: Node(expressions[entry.node[0]], entry.node[1]) for entry in saved}
    for entry in saved:
        node = nodes[entry.node]
        graph.add_characterization(node, entry.order, entry.status, entry.operator, entry.error)
        graph.add_edges_from(((nodes[sponsor], node) for sponsor in entry.sponsors), operator=entry.operator)
    return graph

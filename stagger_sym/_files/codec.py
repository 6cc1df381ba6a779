"""A model file: the record, and a checkpoint of the engine, as JSON. Reading builds only declared types."""

from __future__ import annotations

import codecs
import functools
import hashlib
import typing
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError
from stagger_sym._files import version1, version2
from stagger_sym._interrupts import Uninterrupted
from stagger_sym._learners.learner import Learner
from stagger_sym._logic.atoms import Atom, Literal, Relation, Value
from stagger_sym._logic.forms import Form, to_expr, to_form
from stagger_sym._results.record import Record
from stagger_sym._search.lineage import Error, Graph, Node, Operator, Status

FORMAT = "stagger-sym model"
FORMAT_BY_KEY = "stagger-sym models by key"
VERSION = 3
# The folders whose code decides what a checkpoint holds, and what it means.
_ENGINE_FOLDERS = "_changes", "_data", "_learners", "_logic", "_search", "_weights"


def fingerprint(package: Path) -> str:
    """A hash of the engine's code. Any edit changes it, since a bare number can matter as much as a field."""
    paths = (path for folder in _ENGINE_FOLDERS for path in (package / folder).rglob("*.py*"))
    # An installation without sources has its bytecode where they would be.
    code = sorted(path.read_bytes() for path in paths if path.parent.name != "__pycache__")
    return hashlib.sha256(b"\0".join(code).replace(b"\r\n", b"\n")).hexdigest()[:16]


# Taken at import, as an upgrade may replace the files under a running process.
ENGINE = fingerprint(Path(__file__).parents[1])


class Header(msgspec.Struct):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Tables(Header):
    learner: str
    checksum: int
    atoms: msgspec.Raw
    expressions: msgspec.Raw


class _Version1(_Tables):
    state: msgspec.Raw


class _Document(_Tables):
    """From version 2 on."""

    record: msgspec.Raw
    engine: msgspec.Raw
    checkpoint: msgspec.Raw


_Atoms = list[tuple[str, Relation, Value | list[Value] | None]]
_Expressions = list[tuple[list[list[tuple[int, bool]]], bool]]


def encode(learner: Learner, *, rows: bool = True) -> bytes:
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
        if isinstance(part, range):
            return part.start, part.stop
        if isinstance(part, np.generic):
            return part.item()
        raise NotImplementedError(type(part))

    record = learner.record_to_save(rows=rows)
    checkpoint = learner.checkpoint()
    body = (record, ENGINE, checkpoint) if checkpoint else (record, None, None)
    encoded = [msgspec.json.encode(part, enc_hook=encode_part) for part in body]
    forms = [
        ([[(atoms.setdefault(atom, len(atoms)), no) for atom, no in term] for term in terms], negated)
        for terms, negated in map(to_form, expressions)
    ]
    tests = [(atom.attribute, atom.relation, atom.value) for atom in atoms]
    parts = [msgspec.json.encode(tests), msgspec.json.encode(forms), *encoded]
    checksum = zlib.crc32(b"".join(parts))
    return msgspec.json.encode(_Document(FORMAT, VERSION, record.learner, checksum, *map(msgspec.Raw, parts)))


def decode(data: bytes, learner_types: Mapping[str, type[Learner]]) -> Learner:
    """The error's message is meant to follow the name of the file."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        header = msgspec.json.decode(data, type=Header)
        if header.format not in (FORMAT, FORMAT_BY_KEY):
            raise ValueError(f"its format is {header.format!r}")
        if header.format == FORMAT and header.version <= VERSION:
            record, checkpoint = _read_version1(data) if header.version == 1 else _read(data, learner_types)
            if header.version <= 2:
                record = version2.upgraded(record)
            with Uninterrupted():  # rebuilding runs kernels
                return learner_types[record.learner].opened_from(record, checkpoint)
    except (msgspec.MsgspecError, ValueError, LookupError, TypeError, RecursionError, zlib.error) as error:
        raise StaggerError(f"is damaged, or is not a stagger-sym model ({error})") from None
    if header.format == FORMAT_BY_KEY:
        raise StaggerError("holds a model for each key; open it with KeyedModels.load")
    raise StaggerError(too_new(header))


def too_new(header: Header) -> str:
    return f"was saved by a newer stagger-sym (format {header.version}; this one reads up to {VERSION}): upgrade"


def _read(data: bytes, learner_types: Mapping[str, type[Learner]]) -> tuple[Record, dict[str, Any] | None]:
    document = msgspec.json.decode(data, type=_Document)
    read = _reader(document, document.record, document.engine, document.checkpoint)
    record = read(document.record, Record)
    if record.learner != document.learner:
        raise ValueError("it names two learners")
    if read(document.engine, str | None) != ENGINE:
        return record, None
    return record, msgspec.structs.asdict(read(document.checkpoint, learner_types[record.learner].checkpoint_struct()))


def _read_version1(data: bytes) -> tuple[Record, None]:
    document = msgspec.json.decode(data, type=_Version1)
    return _reader(document, document.state)(document.state, version1.STATES[document.learner]).record(), None


def _reader(document: _Tables, *body: msgspec.Raw) -> Callable[[msgspec.Raw, Any], Any]:
    """Check the document, and return a function that reads a part of its body as a type."""
    parts = document.atoms, document.expressions, *body
    # The checksum is of compact JSON, so that a pretty-printed copy still opens.
    compact = (msgspec.json.encode(msgspec.json.decode(part)) for part in parts)
    if zlib.crc32(b"".join(parts)) != document.checksum and zlib.crc32(b"".join(compact)) != document.checksum:
        raise ValueError("its checksum does not match")
    atoms = [Atom(*test) for test in msgspec.json.decode(document.atoms, type=_Atoms)]
    expressions = [
        to_expr(Form(tuple(tuple(Literal(atoms[at], no) for at, no in term) for term in terms), negated))
        for terms, negated in msgspec.json.decode(document.expressions, type=_Expressions)
    ]

    def decode_part(kind: Any, part: Any) -> Any:
        if kind in (Boolean, Atom):
            return expressions[part]
        if kind is range:
            return range(*msgspec.convert(part, tuple[int, int]))
        if kind is Graph:
            return _graph(msgspec.convert(part, list[_GraphNode]), expressions)
        return msgspec.convert(part, SavedArray).restore()

    return lambda part, kind: msgspec.json.decode(part, type=kind, dec_hook=decode_part)


class _GraphNode(msgspec.Struct, array_like=True):
    node: tuple[int, int]
    order: int
    status: Status
    operator: Operator | None
    error: Error | None
    sponsors: list[tuple[int, int]]


def _graph(saved: list[_GraphNode], expressions: list[Boolean]) -> Graph:
    graph = Graph()
    nodes = {entry.node: Node(expressions[entry.node[0]], entry.node[1]) for entry in saved}
    orders = {entry.node: entry.order for entry in saved}
    for entry in saved:
        node = nodes[entry.node]
        sponsors = sorted(entry.sponsors, key=orders.__getitem__)
        graph.add_characterization(node, entry.order, entry.status, entry.operator, entry.error)
        graph.add_edges_from(((nodes[sponsor], node) for sponsor in sponsors), operator=entry.operator)
    return graph


_Number = typing.Literal["<f8", "<f4", "<i8", "<i4", "<i2", "|i1", "<u8", "<u4", "<u2", "|u1", "|b1"]
_Fields = list[tuple[str, _Number, tuple[int, ...]]]


class SavedArray(msgspec.Struct):
    """Little-endian and compressed. `dtype` is a type of number, or the name, type and shape of each field."""

    dtype: _Number | _Fields
    shape: list[int]
    zlib: bytes

    @classmethod
    def of(cls, array: np.ndarray) -> SavedArray:
        dtype = _saved_dtype(array.dtype)
        return cls(dtype, list(array.shape), zlib.compress(array.astype(dtype, copy=False).tobytes(), 1))

    def restore(self) -> np.ndarray:
        flat = np.frombuffer(zlib.decompress(self.zlib), dtype=np.dtype(self.dtype))
        native = flat.dtype.newbyteorder("=")
        array = flat.astype(native).reshape(self.shape)
        # Kernels read fields as attributes, which takes `np.record` when they run as plain Python.
        return array.view(np.dtype((np.record, native))) if native.names else array


@functools.cache
def _saved_dtype(dtype: np.dtype[Any]) -> Any:
    little = dtype.newbyteorder("<")
    fields = [(name, little[name].base.str, little[name].shape) for name in little.names or ()]
    # Checked here too, so that no file is written that could not be opened.
    return msgspec.convert(fields or little.str, _Number | _Fields)

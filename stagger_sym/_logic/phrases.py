"""From a condition as people type it, or as `wording` prints it, to SQL with every name and value in quotes."""

from __future__ import annotations

import re

from stagger_sym._errors import StaggerError

_QUOTED = r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`"""
_KEYWORD = r"""(?i:(?:and|or|not|is|between)(?=[\s('"`]|$)|in(?=\s*[(\[]))"""
# A name or a value without quotes may hold spaces, an apostrophe, and a unit in brackets.
_WORDS = rf"""(?:(?!\s+{_KEYWORD})(?:\s\([^()<>='"]*\)|[^<>=!(),'"`]|(?<=\w)'(?=\w)))+"""

# After "is" a value may hold anything that `wording` leaves unquoted, as in "income is >50K".
_END = r"(?=\s*(?:[,)]|$)|\s+(?i:and|or|nor)[\s(])"
_VALUE = rf"""(?:{_QUOTED}|[^\s,()"'][^,()"]*?{_END})"""
# After "or" comes either another value or a new condition.
_NEW_CONDITION = rf"""not[\s(]|(?:{_QUOTED}|(?![<>=]){_WORDS})\s*(?:[<>=]|!=|(?i:is\s|between\s|not\s|in\s*[(\[]))"""
_LIST = rf"(?>{_VALUE})(?:\s*,\s*(?>{_VALUE}))*+"
_SEPARATOR = r"\s*,\s*|\s+(?i:or|nor)\s+"

_TOKEN = re.compile(
    rf"""\s*+(?:
        is\s+(?P<sql>(?i:(?:not\s+)?null)){_END}
      | is\s+(?P<set>(?:not\s+)?one|none)\s+of\s*\(\s*(?P<members>{_LIST})\s*\)
      | is\s+(?P<no>(?:not|neither)\s+)?(?P<values>{_LIST}(?:\s+(?i:or|nor)\s+(?!{_NEW_CONDITION})(?>{_VALUE}))*+)
      | (?i:in)\s*\[(?P<items>(?:{_QUOTED}|[^\]'"`])*+)\]
      | (?P<syntax>{_KEYWORD}|[<>=!]=|<>|[<>=(),])
      | (?P<operand>{_QUOTED}|{_WORDS})
    )""",
    re.VERBOSE,
)
_LISTED = re.compile(rf"(?:^|{_SEPARATOR})({_VALUE})")
# With a zero in front, digits are a code.
_CONSTANT = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|true|false|null", re.IGNORECASE)
_ARITHMETIC = re.compile(r"\s[-+*/%&|]+\s|;")


def as_sql(text: str) -> str:
    """
    >>> print(as_sql("job is blue-collar or admin. and (hours per week > 40 or missing)"))
    "job" IN ('blue-collar', 'admin.') and ( "hours per week" > 40 or "hours per week" IS NULL )
    """
    text = text.strip()
    parts = [""]
    name = ""
    at = 0
    while at < len(text):
        token = _TOKEN.match(text, at)
        if token is None:
            raise StaggerError(f"it goes wrong at {text[at:].strip()!r}")
        at = token.end()
        operand = (token["operand"] or "").strip()
        if not operand:
            parts.append(_phrase(token))
        elif operand == "missing" and parts[-1].lower() == "or" and _ends_here(text, at):
            parts.append(f"{name} IS NULL")
        else:
            parts.append(_operand(operand))
            is_value = _CONSTANT.fullmatch(operand) or parts[-2] in ("=", "==", "!=", "<>", ",")
            name = name if is_value else parts[-1]
    return " ".join(parts[1:])


def _ends_here(text: str, at: int) -> bool:
    return re.compile(_END).match(text, at) is not None


def _phrase(token: re.Match[str]) -> str:
    if token["syntax"]:
        return token["syntax"]
    if token["sql"]:
        return f"IS {token['sql']}"
    if token["items"] is not None:
        return f"IN ({as_sql(token['items'])})"
    values = ", ".join(map(_value, _LISTED.findall(token["members"] or token["values"])))
    return f"{'NOT ' * bool(token['no'] or token['set'] not in (None, 'one'))}IN ({values})"


def _operand(text: str) -> str:
    if _CONSTANT.fullmatch(text) or text[0] in "'\"`":
        return text
    if _ARITHMETIC.search(text):
        raise StaggerError(f"{text!r} is no plain name or value; if it is meant as one, put it in quotes")
    return f'"{text}"'


def _value(text: str) -> str:
    if text == "missing":
        return "NULL"
    is_spelled = _CONSTANT.fullmatch(text) or re.fullmatch(_QUOTED, text)
    return text if is_spelled else "'" + text.replace("'", "''") + "'"

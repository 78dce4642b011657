"""Tell a log's format from its first lines, or say why nothing fits.

Inference and JSON are imported only for logs that need them, since a plain log should start fast.
"""

import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from logmap.logs.account import Account
from logmap.logs.bystanders import FTP_LINE
from logmap.logs.fields import Field
from logmap.logs.formats import haproxy, w3c
from logmap.logs.formats.known import KNOWN, LAST_RESORTS, Known
from logmap.logs.formats.plain import is_plain
from logmap.logs.formats.template import as_option
from logmap.logs.layout import Dialect, LineFormat
from logmap.logs.reader import Reader
from logmap.logs.scanner.program import Op, Step

if TYPE_CHECKING:
    from logmap.logs.formats.delimited import Inference

_LOOKALIKES = (
    (rb"\[\w{3} \w{3} [ \d]\d [\d:.]+ \d{4}\] \[", "it is an Apache error log"),
    (rb"\d{4}/\d\d/\d\d [\d:]{8} \[[a-z]+\] ", "it is an nginx error log"),
    (rb"\[\d\d/\w{3}/[^\]]+\] \S+ (TLS|SSL)", "it is an ssl_request_log, which has no status"),
    (FTP_LINE, "it is an FTP transfer log"),
    (rb"\xff\xfe|\xfe\xff", "it is UTF-16 text, which needs --encoding utf-16"),
    (rb"\s*<", "it is XML or HTML (to give --sitemap a glob, quote it)"),
    (rb"time,client,user,", "it is a CSV export, and only a Parquet one can be read back"),
)
_IIS_LINE = rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d (\S+ )*?[A-Z]+ /\S* (-|\S+=\S*) \d"
_IIS_OWN_LINE = rb"([^,\n]+, ){4}W3SVC\d+, "
_NO_LINE = LineFormat("", Dialect(), ((Step(Op.STATUS, Field.STATUS, b"\n"),) * 2,))
"""Refuses every line."""
_HEADERLESS = (
    "it looks like part of an IIS log without its #Fields: line. Copy that line from the start "
    f"of the whole log into --log-format. IIS's default is --log-format '{w3c.IIS_DEFAULT_FIELDS}'"
)


def try_on(head: bytes, format: LineFormat, reader: Reader) -> Account:
    """The account of reading `head` in a format."""
    account = Account()
    for _ in reader.blocks(io.BytesIO(head), format, (), account):
        pass
    return account


def detect(head: bytes, reader: Reader) -> tuple[LineFormat, Account]:
    """The format that fits `head` best, and the account of `head` in it. No line may fit."""
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    declared = None
    if fields := re.search(rb"(?m)^#Fields:(.*)", start):
        declared = w3c.from_header(start, fields[1].decode("latin-1"))
    elif re.search(rb'(?m)^\s*\{\s*"', start):
        from logmap.logs.formats import json_lines

        declared = json_lines.recognise(start)
    elif re.match(w3c.CLOUDFRONT_LINE, start):
        declared = w3c.compile_fields(w3c.CLOUDFRONT_FIELDS, w3c.CLOUDFRONT, True)
    elif re.match(_IIS_OWN_LINE, start):
        from logmap.logs.formats import iis

        declared = iis.from_lines(start)
    if declared and ((account := try_on(head, declared, reader)).requests or fields):
        return declared, account
    format, account = _best_of(KNOWN, head, reader)
    if not account.requests:
        format, account = _best_of(LAST_RESORTS, head, reader)
    if account.requests and format.name == haproxy.NAME:
        return haproxy.with_headers(format, head), account
    if account.requests and _is_beyond_doubt(format, start):
        return format, account
    return _checked(format, account, head, reader)


def _is_beyond_doubt(known: LineFormat, head: bytes) -> bool:
    """Whether lines that fit a known format can't be Common with other fields added."""
    if known.name == "Traefik":
        return bool(re.search(rb"(?m)\dms\r?$", head))
    return not known.name.startswith("Com") or is_plain(head)


def _checked(
    known: LineFormat, account: Account, head: bytes, reader: Reader
) -> tuple[LineFormat, Account]:
    """The inferred format and its account, if that reads `head` better than a known one does."""
    from logmap.logs.formats.checked import overrules

    if not (inference := _inference(head)):
        return known, account
    inferred = inference.format
    tried = try_on(head, inferred, reader)
    if not overrules(inference, tried.requests, known, account, reader):
        return known, account
    return (_NO_LINE, try_on(head, _NO_LINE, reader)) if inference.doubt else (inferred, tried)


def _inference(head: bytes) -> "Inference | None":
    """The readings of `head`, unless it is of a kind that values alone would misread."""
    from logmap.logs.formats.delimited import infer

    patterns = (*(pattern for pattern, _ in _LOOKALIKES), _IIS_LINE)
    return None if any(re.match(pattern, head) for pattern in patterns) else infer(head)


def _harm(head: bytes) -> str | None:
    from logmap.logs.formats.delimited import harm

    return harm(head)


def _best_of(
    candidates: Sequence[Known], head: bytes, reader: Reader
) -> tuple[LineFormat, Account]:
    """The candidate's format that explains the most fields of `head`, and its account."""
    results = []
    for known in candidates:
        account = try_on(head, known.signature, reader)
        results.append((account.requests * len(known.signature.layouts[0]), known.format, account))
        if account.requests and account.bad_lines <= (not head.endswith(b"\n")):
            break
    return max(results, key=lambda result: result[0])[1:]


def why_unread(head: bytes, account: Account, reader: Reader, given: LineFormat | None) -> str:
    """A clause on why the first bad line of `head` is not a request, without quoting it."""
    number, text = account.first_bad[0]
    for pattern, cause in _LOOKALIKES:
        if re.match(pattern, head):
            return cause
    if not text.replace("\t", " ").isprintable():
        return "it is not text"
    if text.startswith("{"):
        from logmap.logs.formats import json_lines

        return json_lines.why_unread(head)
    if harm := _harm(head):
        return harm
    if not given and (inference := _inference(head)) and inference.doubt:
        first, second = map(as_option, inference.templates)
        return f"its values don't show {inference.doubt}. Pass {first} or {second}"
    formats = [given] if given else []
    if account.field_names is not None:
        formats.append(w3c.from_header(head, account.field_names))
    if not formats and re.match(r"\d{4}-\d\d-\d\d\s\d\d:\d\d:\d\d\s(.*\s)?[A-Z]+\s", text):
        return _HEADERLESS

    line = head.split(b"\n", number)[number - 1].strip(b"\0\r")
    reaches = [
        (reader.reach(line, format.layouts[0]), format)
        for format in formats[:1] or [known.signature for known in KNOWN[1:]]
    ]
    (steps, offset), nearest = max(reaches, key=lambda reach: reach[0][1])
    step = nearest.layouts[0][min(steps, len(nearest.layouts[0]) - 1)]
    expected = "" if step.op == Op.NOTHING else f"{Field(step.slot)} and "
    return (
        f"line {number} fits no format. The nearest, {nearest.name}, "
        f"reads {offset} characters and then expects {expected}{step.literal.decode()!r}"
    )

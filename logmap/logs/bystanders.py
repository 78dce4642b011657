"""Tell the files that are no access logs by design from logs that can't be read.

Both are skipped in a folder. Only the second kind is a warning, which cron mails.
"""

import re
from collections.abc import Iterator, Mapping
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

BYSTANDER, UNREADABLE = "not an access log", "not readable as an access log"
"""How the reasons for skipping the two kinds start."""
UNREADABLE_SHOWN = 3

_NAME = re.compile(
    r"""(?ix)
    (?!.*access)(.*[._-])?(errors?|modsec)([._-].*)?
    | \._.*  # What macOS adds to an archive for each file.
    | ([bw]tmp|lastlog|faillog|tallylog|\.DS_Store|Thumbs\.db)([.-].*)?
    | .*\.(pid|lock|sock|swp|journal~?|db|sqlite3?|png|jpe?g|gif|ico|pdf|md|conf|toml|sh|py)
    """
)
_ERROR_LINE = r"\[\w{3} \w{3} [ \d]\d [\d:.]+ \d{4}\] \[|\d{4}/\d\d/\d\d [\d:]{8} \[[a-z]+\]"
"""Apache's, or nginx's."""
FTP_LINE = rb"\w{3} \w{3} [ \d]\d [\d:]{8} \d{4} \d+ \S+ \d+ .* [ab] [_CUT]+ [oid] [agr] "
"""The start of a line in the `xferlog` format, which most FTP servers write."""
_START = re.compile(
    _ERROR_LINE.encode()
    + rb"|\[\d\d/\w{3}/[^\]]+\] \S+ (TLS|SSL)"  # ssl_request_log
    + rb"|\s*<[?!A-Za-z]"  # A report or a sitemap
    + rb"|time,client,user,"  # An export
    + rb"|"
    + FTP_LINE
)
_BINARY = re.compile(rb"[\0-\x08\x0e-\x1a]")
_REQUEST = r"\b(GET|POST|HEAD)\b|\bHTTP/\d|(^|[^\w.:/-])[1-5]\d\d([^\w.:/]|$)"
_SHARE_OF_REQUESTS = 0.25


def is_bystander(name: str, head: bytes) -> bool:
    """Whether the name or the start of a file that fits no format shows that it has no requests."""
    if _NAME.fullmatch(re.split(r"[/\\]", name)[-1]) or _START.match(head):
        return True
    if _BINARY.search(head):  # It may be a log, packed or encoded in some unknown way.
        return False
    lines = [line for line in head.split(b"\n", 1000)[:1000] if line]
    return int(may_be_requests(b"\n".join(lines) + b"\n").sum()) < _SHARE_OF_REQUESTS * len(lines)


def may_be_requests(lines: bytes) -> NDArray[np.bool_]:
    """For each whole line, whether it has a `/` and a method or a status, and is no error's."""
    texts = pl.Series([lines.decode("latin-1")[:-1]]).str.split("\n")[0].str
    is_like = texts.contains("/", literal=True) & texts.contains(_REQUEST)
    return cast("NDArray[np.bool_]", (is_like & ~texts.contains(f"^({_ERROR_LINE})")).to_numpy())


def about_unreadable(skipped: Mapping[str, str]) -> Iterator[str]:
    """Warnings for the skipped files that may hold requests."""
    names = [name for name, why in skipped.items() if why.startswith(UNREADABLE)]
    for name in names[:UNREADABLE_SHOWN]:
        yield f"Skipped {name}, which is {skipped[name]}."
    if rest := names[UNREADABLE_SHOWN:]:
        yield f"Skipped {len(rest):,} more that can't be read. -v names them."

"""Tell the lines of Common and Combined that leave nothing to doubt, and need no inference."""

import re

NO_USER = "HIT|MISS|BYPASS|EXPIRED|STALE|UPDATING|REVALIDATED|https?"
"""A regex for what some servers log in the user's place: the cache's status, or the scheme."""
COUNTRY = "[A-Z]{2}"
ODD_REQUEST = (
    r'(?!CONNECT )(?:[^"\n ]+ ){0,3}[\w-]+\.'
    r'|[A-Z]+ https?://[^"\n ]+(?: http/[\d.]+)?"'
    r'|[A-Z]+ /[^"\n ]* (?:\?[^"\n ]*)? HTTP/'
)
"""A regex for a request that no known format reads.

It has a host in it, or a URL and no `HTTP/`, or a space between its path and its query.
"""

_PLAIN = re.compile(
    rf"(?m)^(?:(?:[a-z][\w-]*\.[\w.-]+|localhost)(?::\d+)? (?=[\d.]+ ))?[\w.:-]+ - "
    rf"(?!{NO_USER}|{COUNTRY} )(?:-|[A-Za-z_]+) "
    rf'\[[^\]\n]+\] "(?!{ODD_REQUEST})[^"\n]*" \d+ [\d-]+'
    r'(?: "(?:-|http[^"\n]*|)" "[^"\n]*"(?: "[-\d., ]*")?'
    r'| [\w.-]+\.[a-z]+ "[^"\n]*" "[^"\n]*" "[-\d., ]*")?\r?$'.encode()
)


def is_plain(head: bytes) -> bool:
    """Whether each whole line is Common, Combined, nginx's `main` or IONOS's, beyond doubt."""
    whole = head[: head.rfind(b"\n") + 1] or head + b"\n"
    return len(_PLAIN.findall(whole)) == whole.count(b"\n")

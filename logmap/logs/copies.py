"""Count a request once when it is in two logs, as while logrotate compresses one, or in Plesk's."""

import re
from collections import defaultdict
from dataclasses import replace

from logmap.files.streams import read_up_to
from logmap.logs.formats.text import TextFormat
from logmap.logs.survey import Log, Survey

COMPARED_BYTES = 1 << 18

_PLESK_LOG = re.compile(
    r"(?P<folder>.*[/\\]|)(?P<proxy>proxy_)?(?P<log>access(_ssl)?_log)"
    r"(\.(?P<stage>processed|stat|webstat))?(?P<rotation>[.-][\d-]+)?(\.(gz|zst|bz2|xz))?"
)


def without_copies(found: Survey) -> Survey:
    """Keep the longer of two logs where one is all at the start of the other."""
    by_name = {log.source.name: log for log in found.logs}
    suspects: dict[bytes, list[Log]] = defaultdict(list)
    copies: dict[str, str] = {}
    for log in found.logs:
        # A compressed copy may be too young to hold one line.
        is_young = log.is_empty and log.source.compression
        original = by_name.get(log.source.name.rpartition(".")[0], log) if is_young else log
        if log.source.can_reread and (opening := _opening(original)):
            suspects[opening].append(log)

    for logs in suspects.values():
        kept: list[Log] = []
        # Of two equal copies the plain one stays: it is faster, and can't be cut short.
        for log in sorted(logs, key=lambda log: log.source.compression is not None):
            for other in list(kept):
                shorter = _contained(log, other)
                if shorter is log:
                    copies[log.source.name] = other.source.name
                    break
                if shorter is other:
                    copies[other.source.name] = log.source.name
                    kept.remove(other)
            else:
                kept.append(log)

    notes = {copy: f"a copy of {original}" for copy, original in copies.items()}
    logs = [log for log in found.logs if log.source.name not in copies]
    return replace(found, logs=logs, skipped=found.skipped | notes)


def _opening(log: Log) -> bytes:
    """Bytes that a log shares with its copies. Empty if it is empty, or wasn't looked at."""
    return b"".join(log.first_lines[:1]) if log.format.is_text else log.source.head


def _contained(log: Log, other: Log) -> Log | None:
    """Whichever log is all at the start of the other, or None. If they are equal, `log`."""
    with log.source.peek() as stream, other.source.peek() as other_stream:
        while True:
            part = read_up_to(stream, COMPARED_BYTES)
            other_part = read_up_to(other_stream, COMPARED_BYTES)
            if len(part) < COMPARED_BYTES or part != other_part:
                if other_part.startswith(part):
                    return log
                return other if part.startswith(other_part) else None


def with_each_request_once(found: Survey) -> Survey:
    """Leave out what Plesk logs twice: its statistics' copies, and Apache's lines for files.

    Each night Plesk appends `access_log` and `proxy_access_log` to `access_log.processed`.
    """
    names = {
        log.source: name
        for log in found.logs
        if "access_" in log.source.name and (name := _PLESK_LOG.fullmatch(log.source.name))
    }
    fronts = {
        name.group("folder", "log", "rotation"): source
        for source, name in names.items()
        if name["proxy"] and not name["stage"] and source.can_reread
    }
    with_nginx = {folder for folder, _, _ in fronts}
    processed = {it.group("folder", "log") for it in names.values() if it["stage"] == "processed"}
    if not (fronts or processed):
        return found
    from logmap.logs.formats.behind_nginx import BehindNginx, seems_proxied

    logs, skipped = [], dict(found.skipped)
    for log in found.logs:
        name, format = names.get(log.source), log.format
        if name and not name["proxy"] and isinstance(format, TextFormat) and log.source.can_reread:
            if name["stage"] in ("stat", "webstat") and name.group("folder", "log") in processed:
                skipped[log.source.name] = "Plesk's copy for its statistics"
                continue
            front = None if name["stage"] else fronts.get(name.group("folder", "log", "rotation"))
            has_nginx = name["folder"] in with_nginx or seems_proxied(log.first_lines)
            if front or (name["stage"] and has_nginx):
                format = BehindNginx(format.lines, format.envelopes, log=log.source, front=front)
        logs.append(replace(log, format=format, has_repeats=format is not log.format))
    return replace(found, logs=logs, skipped=skipped)

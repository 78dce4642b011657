"""Look at a sample of some logs, and at what they say about their site."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import polars as pl

from logmap.errors import UsageError
from logmap.files.streams import read_up_to
from logmap.logs.account import Account
from logmap.logs.fields import REQUEST_SCHEMA, Field, fields_of
from logmap.logs.formats.text import TextFormat
from logmap.logs.frames import to_frames
from logmap.logs.pieces import first_blocks, whole
from logmap.logs.reader import USUAL_LINE_BYTES, Block, Reader
from logmap.logs.statuses import WITH_CONTENT
from logmap.logs.survey import Log
from logmap.reading.guess import MAX_CANDIDATES, SiteGuess
from logmap.traffic.plan import Plan
from logmap.traffic.tally import Tallier, Tally
from logmap.urls.parts import split_url
from logmap.urls.site import Site, bare_host, is_public_name

SAMPLE_SIZES = (12_000, 250_000)
"""Requests. The larger sample is read only if the smaller one settles nothing."""
SAMPLED_LOGS = 8
EXCERPTS, FEWEST_EXCERPT_BYTES = 256, 16 << 10
GOLDEN_RATIO = (1 + 5**0.5) / 2
SAMPLE_BLOCK_BYTES = 1 << 18
BY_FAR = 3

_COLUMNS = ("site", "host", "scheme", "path", "status", "referrer")
host, path = pl.col("host"), pl.col("path")
is_served = pl.col("status").is_in(WITH_CONTENT)


def sample(logs: Sequence[Log], columns: Sequence[str], size: int) -> pl.DataFrame:
    """About `size` requests: the first of several logs, which are spread over the list."""
    blocks = (block for _, block in _first_blocks(logs, fields_of(columns), size))
    frames = list(to_frames(blocks, columns, first_rows=size))
    if not frames:
        return pl.DataFrame(schema={name: REQUEST_SCHEMA.get(name, pl.String) for name in columns})
    return pl.concat(frames)


def tally_sample(logs: Sequence[Log], plan: Plan, size: int) -> Tally:
    """The plan's tables for about `size` requests, which in large plain files are from all over."""
    tallier = Tallier(plan)
    for log, block in _first_blocks(logs, plan.fields, size, may_scatter=True):
        tallier.turn_to(whole(log))
        tallier.add(block)
    return tallier.finish()


def _first_blocks(
    logs: Sequence[Log], fields: tuple[Field, ...], size: int, may_scatter: bool = False
) -> Iterator[tuple[Log, Block]]:
    chosen = logs[:: max(1, len(logs) // SAMPLED_LOGS)]
    reader = Reader(SAMPLE_BLOCK_BYTES)
    for log in chosen:
        account = Account()
        text = _excerpts(log, size // len(chosen)) if may_scatter else b""
        if text and isinstance(log.format, TextFormat):
            blocks = log.format.blocks_in(io.BytesIO(text), Reader(), fields, account)
            yield from ((log, block) for block in blocks)
            continue
        for block in first_blocks(log, reader, fields, account):
            yield log, block
            if account.requests * len(chosen) >= size:
                break


def _excerpts(log: Log, lines: int) -> bytes:
    """About so many whole lines from many places, if the log is large, plain and local."""
    source, size = log.source, lines * USUAL_LINE_BYTES
    if source.is_remote or not (source.can_split and log.format.is_text) or source.size < 2 * size:
        return b""
    parts, count = [], min(EXCERPTS, size // FEWEST_EXCERPT_BYTES + 1)
    for place in range(count):
        # Even steps could fall in with the rhythm of the days.
        with source.peek(int(place * GOLDEN_RATIO % 1 * source.size)) as stream:
            text = read_up_to(stream, size // count)
        parts.append(text[text.find(b"\n") + 1 if place else 0 : text.rfind(b"\n") + 1])
    return b"".join(parts)


def evidence_in(logs: Sequence[Log], iis_sites: Sequence[str]) -> SiteGuess | None:
    """The sites that a sample shows, by its hosts or else by its referrers."""
    if iis_sites:
        logs = [log for log in logs if not log.iis_site or log.iis_site.upper() in iis_sites]
    for size in SAMPLE_SIZES:
        served = _served(logs, size)
        if iis_sites:
            is_wanted = pl.col("site").str.to_uppercase().is_in(iis_sites)
            served = served.filter(is_wanted.fill_null(True))
        referrals = _referrals(served)
        evidence = _from_hosts(served, referrals) or _from_referrers(referrals)
        if evidence.candidates:
            return evidence
    return None


def referrals_in(logs: Sequence[Log]) -> pl.DataFrame:
    """The referrers in a large sample that can only be the site's own."""
    return _referrals(_served(logs, SAMPLE_SIZES[-1]))


def _served(logs: Sequence[Log], size: int) -> pl.DataFrame:
    return sample(logs, _COLUMNS, size).filter(is_served).with_columns(requests=1)


def _referrals(served: pl.DataFrame) -> pl.DataFrame:
    """The referrers that can only be this site's: others' pages don't share its paths or styles."""
    page, referrer = pl.col("page"), pl.col("referrer")
    is_style = path.str.contains(r"\.(css|m?js)$")
    return (
        served.group_by(referrer, is_style=is_style)
        .agg(pl.sum("requests"))
        .select("is_style", "requests", split_url(referrer).struct.unnest())
        .rename({"path": "page"})
        .filter(
            is_public_name(host),
            pl.col("port").str.len_bytes().fill_null(0) <= 4,
            (page != "/") & page.is_in(served["path"].implode()) | pl.col("is_style"),
        )
        .with_columns(port=(":" + pl.col("port")).fill_null(""))
    )


def _commonest(rows: pl.DataFrame, *columns: str) -> dict[str, tuple[str, ...]]:
    """For each bare host, the values of some columns that have the most requests."""
    totals = rows.drop_nulls(columns).group_by(bare_host(host).alias("bare"), *columns)
    ordered = totals.agg(pl.sum("requests")).sort("requests", *columns).drop("requests")
    return {bare: tuple(values) for bare, *values in ordered.iter_rows()}


def _from_referrers(referrals: pl.DataFrame) -> SiteGuess:
    count = pl.col("page")
    pages = referrals.group_by(bare_host(host)).agg(count.n_unique())
    rivals = pages.filter(count * BY_FAR > count.max()).sort(count, host, descending=[True, False])
    origins = _commonest(referrals, "scheme", "host", "port")
    urls = ("{}://{}{}".format(*origins[name]) for name in rivals["host"].head(MAX_CANDIDATES))
    why = f"named by referrers from {max(pages['page'], default=0):,} of its pages"
    return SiteGuess([site for url in urls if (site := parsed(url))], why)


def _from_hosts(served: pl.DataFrame, referrals: pl.DataFrame) -> SiteGuess | None:
    if served["host"].null_count() * 2 >= len(served):  # The few that name one are proxy probes.
        return None
    named = served.filter(is_public_name(host))
    beyond_home = named.filter(path != "/")  # A made-up Host header seldom gets any further.
    totals = (beyond_home if len(beyond_home) else named).group_by(bare_host(host)).len()
    busiest = totals.sort("len", host, descending=[True, False])["host"].head(MAX_CANDIDATES)
    sites = sites_of_hosts(named, lambda: referrals)
    found = [sites[name] for name in busiest if name in sites]
    return found[0]._replace(candidates=[each.site for each in found]) if found else None


def sites_of_hosts(
    served: pl.DataFrame, referrals: Callable[[], pl.DataFrame]
) -> dict[str, SiteGuess]:
    """The base URL of each bare host, from the `requests` served by `host` and `scheme`."""
    logged = _commonest(served, "scheme")
    hosts = _commonest(served, "host")
    # Behind a proxy that ends TLS the server sees only http, but the referrers don't.
    is_all_https = all(logged.get(bare) == ("https",) for bare in hosts)
    referred = {} if is_all_https else _commonest(referrals(), "scheme")
    sites = {}
    for bare, (name,) in hosts.items():
        schemes = {*logged.get(bare, ()), *referred.get(bare, ())}
        why = "the host in the logs" + ("" if schemes else "; https is assumed")
        if site := parsed(f"{'http' if schemes == {'http'} else 'https'}://{name}"):
            sites[bare] = SiteGuess([site], why, is_from_hosts=True)
    return sites


def parsed(url: str) -> Site | None:
    """The site of a URL that a visitor may have made up, or None if it is not valid."""
    with suppress(UsageError):
        return Site.parse(url)
    return None

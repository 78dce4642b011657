"""Tell which other names in the logs may be sites of their own, and so leave the site in doubt.

The lines of a name that is no rival are left out all the same, so no two sites are ever merged.
"""

import re
from collections.abc import Collection, Sequence

import polars as pl

from logmap.logs.host_names import DEPLOYMENT
from logmap.logs.survey import Log
from logmap.pages.assets import is_asset
from logmap.reading.samples import SAMPLE_SIZES, is_served, sample
from logmap.traffic.counts import Counts
from logmap.traffic.measures import smallest_size
from logmap.urls.parts import url_of_row
from logmap.urls.site import bare_host, is_public_name

ALIAS_SHARE = 0.1
"""The most that an alias has of the site's requests, and of requests unlike the site's."""
SIZE_RATIO = 1.25
"""Under another name a page's size differs a little, since its links do."""
OUTLIVES_BY = 3_600_000_000
"""Microseconds. If a host is served for this long after the site, the site may have moved there."""

_HOSTERS_NAME = re.compile(
    r"""(?x)
    (cpanel|whm|webmail|mail|webdisk|cpcalendars|cpcontacts|autodiscover|autoconfig)\.[^.]+\..+
    | s\d{9}\..+ | .+\.live-website\.com  # IONOS
    | .+\.plesk\.page
    """
)
_ON_ANY_HOST = r"^/(robots\.txt|favicon\.ico|\.well-known/.*)?$"

host, url, requests = pl.col("host"), pl.col("url"), pl.col("requests")


def is_hosters_name(name: str) -> bool:
    """Whether a host is one that a provider adds to an account, for a preview or for its tools."""
    return bool(_HOSTERS_NAME.fullmatch(name))


def is_placeholder(logs: Sequence[Log]) -> bool:
    """Whether a sample of some logs shows nothing served but what a host with no site serves."""
    is_content = is_served & ~pl.col("path").str.contains(_ON_ANY_HOST)
    return not any(
        len(sample(logs, ("path", "status"), size).filter(is_content)) for size in SAMPLE_SIZES
    )


def rivals_in_sample(site: str, logs: Sequence[Log]) -> list[str]:
    """The rivals of a bare host, in logs that name hosts."""
    for size in SAMPLE_SIZES:
        rows = sample(logs, ("host", "method", "path", "status", "bytes", "time"), size)
        whole = pl.when(pl.col("status") == 200, pl.col("bytes") > 0).then("bytes")
        served = rows.filter(is_served, pl.col("method").fill_null("GET") == "GET").select(
            bare_host(host),
            url="path",
            requests=1,
            smallest=whole,
            largest=whole,
            last=pl.col("time").dt.epoch("us"),
        )
        named = served.filter(is_public_name(host))
        if not len(beyond_home := named.filter(url != "/")):
            return sorted(set(named["host"].unique()) - {site})
        if not (rivals := _rivals(site, set(beyond_home["host"].unique()) - {site}, served)):
            break
    return rivals


def rivals_in_count(site: str, others: Collection[str], *counts: Counts) -> list[str]:
    """The rivals of a bare host among some others, by a build's whole count."""
    has_size = pl.col("largest") > 0
    served = pl.concat(
        rows.lazy().select(
            bare_host(host.cast(pl.String)),
            requests,
            "last",
            url=url_of_row,
            smallest=pl.when(has_size).then(smallest_size),
            largest=pl.when(has_size).then("largest"),
        )
        for each in counts
        for rows in each.served()
    )
    return _rivals(site, others, served.collect())


def _rivals(site: str, others: Collection[str], served: pl.DataFrame) -> list[str]:
    """Those of `others` that are not plainly aliases, the busiest first.

    An alias is far less busy than the site, and is served the site's URLs in the site's sizes.
    """
    own = served.filter(host == site)
    theirs = served.filter(host.is_in(list(others))).with_columns(is_page=~is_asset(url))
    sizes = (
        own.filter(url.is_in(theirs["url"].implode()))
        .group_by(url)
        .agg(least=pl.min("smallest") / SIZE_RATIO, most=pl.max("largest") * SIZE_RATIO, known=True)
    )
    is_page = pl.col("is_page")
    is_other_size = (pl.col("smallest") > pl.col("most")) | (pl.col("largest") < pl.col("least"))
    is_unlike = pl.col("known").is_null() | (is_page & is_other_size).fill_null(False)

    def differs(among: pl.Expr) -> pl.Expr:
        return requests.filter(among & is_unlike).sum() > ALIAS_SHARE * requests.filter(among).sum()

    beyond_home = requests.filter(url != "/").sum()
    recent = own.top_k(10_000, by="last")
    end = recent.select(pl.col("last").filter(~is_asset(url)).max()).item() or 0
    hosts = (
        theirs.join(sizes, "url", "left")
        .group_by(host)
        .agg(
            beyond_home,
            is_busy=beyond_home > ALIAS_SHARE * own.select(beyond_home).item(),
            # Two sites on one platform share most assets, which outnumber their pages.
            differs=differs(is_page) | differs(~is_page),
            outlives=(pl.col("last").filter(is_page) > end + OUTLIVES_BY).any(),
        )
        .sort(requests, host, descending=[True, False])
    )
    # Under these names a site is made before it gets its own.
    is_provisional = is_hosters_name(site) or re.fullmatch(DEPLOYMENT, site)
    return [
        name
        for name, _, is_busy, is_different, outlives in hosts.iter_rows()
        if is_busy
        or (
            not is_hosters_name(name)
            and (is_different or outlives or is_provisional or site.endswith(f".{name}"))
        )
    ]

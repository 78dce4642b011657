"""Tell the hosts of real sites from aliases and made-up ones, by what they were served."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from logmap.logs.statuses import WITH_CONTENT
from logmap.traffic.counts import Counts, requests_by_tenant
from logmap.traffic.plan import Plan, Served, Table
from logmap.traffic.tenants import TENANT, Tenant
from logmap.urls.site import is_public_host

FEW_REQUESTS = 10
SMALL_SHARE = 0.01
MIN_FOREIGN_REQUESTS, MIN_FOREIGN_SHARE = 2, 0.1

path = pl.col("path")


def _answers(requests: pl.DataFrame) -> pl.DataFrame:
    is_served = pl.col("status").is_in(WITH_CONTENT) & (pl.col("method") == "GET")
    return requests.select(is_served=is_served.fill_null(False))


_CONTEXT = "method", "status"
HOSTS_PLAN = Plan(
    tables=(
        Table("tenants", (), _CONTEXT, _answers, measures=()),
        Table("paths", "path", _CONTEXT, _answers, measures=(), is_lazy=True),
    ),
    query_values=(),
    served=Served("paths", pl.col("is_served")),
)
"""Enough for the tests below, where a command counts nothing else."""


def served_hosts(counts: Counts, beyond_home: bool = False) -> dict[str, int]:
    """The requests that were served under each public bare host, the busiest first."""
    frames = (rows.filter(path != "/") if beyond_home else rows for rows in counts.served())
    totals: Counter[str] = Counter()
    for tenant, requests in sorted(requests_by_tenant(frames).items()):
        if is_public_host(tenant.host):
            totals[tenant.host] += requests
    return dict(totals.most_common())


def real_hosts(counts: Counts) -> list[str]:
    """The hosts that are sites of their own, the busiest first.

    A server answers a made-up host from its default site. So a host must have been served more
    than `/`, and if it has few requests, a path that no busy host was.
    """
    totals = served_hosts(counts, beyond_home=True)
    most = max(totals.values(), default=0)
    enough = max(min(FEW_REQUESTS, most / 2), SMALL_SHARE * most)
    doubtful = {host for host, requests in totals.items() if requests < enough}
    for rows in counts.served() if doubtful else ():
        keys = rows[TENANT].unique()
        is_doubtful = pl.col(TENANT).is_in([k for k in keys if Tenant.parse(k).host in doubtful])
        is_busy = pl.col(TENANT).is_in(
            [k for k in keys if totals.get(Tenant.parse(k).host, 0) >= enough]
        )
        own = rows.filter(is_doubtful, path != "/").join(rows.filter(is_busy), "path", "anti")
        doubtful -= {Tenant.parse(key).host for key in own[TENANT].unique()}
    return [host for host in totals if host not in doubtful]


def shares_logs(host: str, counts: Counts, tenants: Iterable[Tenant]) -> bool:
    """Whether the lines that name hosts show both this site and another.

    An alias is no other site: nearly all that it was served, this host was served too.
    """
    hosts = {tenant.host for tenant in tenants if is_public_host(tenant.host)}
    if host not in hosts or len(hosts) == 1:
        return False
    has_own, foreign = False, Counter[str]()
    for rows in counts.served():
        keys = [key for key in rows[TENANT].unique() if Tenant.parse(key).host == host]
        own = rows.filter(pl.col(TENANT).is_in(keys))
        has_own |= len(own) > 0
        unshared = rows.filter(path != "/").join(own, "path", "anti")
        for tenant, requests in requests_by_tenant([unshared]).items():
            foreign[tenant.host] += requests
    return has_own and any(
        foreign[other] >= max(MIN_FOREIGN_REQUESTS, MIN_FOREIGN_SHARE * requests)
        for other, requests in served_hosts(counts, beyond_home=True).items()
    )

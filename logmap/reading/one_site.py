"""Pick one site's requests out of logs that may hold others'."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import polars as pl

from logmap.config.settings import ReadSettings
from logmap.errors import UsageError
from logmap.logs.fields import Field
from logmap.logs.survey import Log
from logmap.printable import encodable
from logmap.reading.groups import LogGroups
from logmap.reading.hosts import shares_logs
from logmap.state.facts import SEVERAL_HOSTS
from logmap.traffic.columns import FILE
from logmap.traffic.counts import Counts, requests_by_tenant
from logmap.traffic.networks import mask_address
from logmap.traffic.tenants import Tenant, group_of
from logmap.urls.site import Site, bare_host, is_public_host, is_public_name

UNKNOWN_HOST = "(no host)"
"""Stands for the host of a line that has none, and may be another site's."""


class SiteCounts(NamedTuple):
    own: Counts
    other_hosts: Counts | None = None
    """The requests that name another host, if there are any and they are worth a mention."""
    doubtful: Mapping[Tenant, int] = {}
    """The requests of each tenant that names no host, and may be another site's."""

    @property
    def warnings(self) -> list[str]:
        if not self.doubtful:
            return []
        return [
            "Requests that name no host, in logs of several sites, count for none: "
            f"{sum(self.doubtful.values()):,}. "
            "If they are this site's, name their logs in a [[site]] table."
        ]


class Selection:
    """The requests of one site, or of all if `site` is None, within those of `--iis-site`."""

    def __init__(
        self, site: Site | None, groups: LogGroups, settings: ReadSettings, is_strict: bool
    ) -> None:
        self._site, self._groups = site, groups
        self._iis_sites = [name.upper() for name in settings.iis_site]
        self._other_groups = groups.others_than(site, is_strict) if site else {}
        tables = {name.upper(): Site.parse(url).bare_host for name, url in settings.iis_base_urls}
        self._own_iis_sites = {name for name in tables if site and tables[name] == site.bare_host}
        self._hostless_test: pl.Expr | None = None
        self._other_iis_sites = tables.keys() - self._own_iis_sites if site else set()

    def why_skip(self, log: Log) -> str | None:
        """The reason that a log holds none of the requests, if there is one."""
        return self._other_groups.get(group_of(log)) if self._other_groups else None

    def refuse_mixed_iis_folders(self) -> None:
        """Refuse logs from several IIS sites, before they are read, unless each is known."""
        logs = (log for group, logs in self._groups.logs.items() if group for log in logs)
        self._refuse_mixed_iis_sites(
            Tenant(group_of(log), log.iis_site.upper())
            for log in logs
            if log.iis_site and not self.why_skip(log)
        )

    def _refuse_mixed_iis_sites(self, tenants: Iterable[Tenant]) -> None:
        groups = {
            (each.group, each.iis_site) for each in tenants if each.iis_site and not each.host
        }
        names = sorted({name for _, name in groups})
        if len(names) <= 1 or self._iis_sites or self._own_iis_sites.issuperset(names):
            return
        # Servers may number one site differently. Then each folder's referrers show it.
        is_one_each = len(dict(groups)) == len(groups)
        if self._site and is_one_each and self._groups.shown.keys() >= dict(groups).keys():
            return
        raise UsageError(
            f"These logs are from {len(names)} IIS sites: {', '.join(names[:8])}.",
            f"Name one site's logs, or choose with --iis-site {names[0]}.",
        )

    def of_counts(self, counts: Counts) -> SiteCounts:
        """The site's part of a count. Refuses one in which its IIS site can't be told."""
        if tenants := counts.tenants():
            self._refuse_absent_iis_sites({tenant.iis_site for tenant in tenants})
        self._refuse_mixed_iis_sites(filter(self._is_in_scope, tenants))
        doubtful = {each: tenants[each] for each in self._doubtful(counts, tenants)}
        return self._split(counts, tenants, doubtful)._replace(doubtful=doubtful)

    def own(self, counts: Counts, doubtful: Collection[Tenant] = ()) -> Counts:
        """The site's part of a trial or of a slice, which is never refused."""
        return self._split(counts, counts.tenants(), doubtful).own

    def _doubtful(self, counts: Counts, tenants: Collection[Tenant]) -> set[Tenant]:
        """The tenants with no host, if other lines show that the logs are not only this site's."""
        if not self._site:
            return set()
        host = self._site.bare_host
        hostless = {
            tenant
            for tenant in filter(self._is_in_scope, tenants)
            if not (tenant.host or tenant.iis_site or self._groups.is_named_for(tenant.group, host))
        }
        return hostless if hostless and shares_logs(host, counts, tenants) else set()

    def _split(
        self, counts: Counts, tenants: Iterable[Tenant], doubtful: Collection[Tenant] = ()
    ) -> SiteCounts:
        counts = counts.where(self._is_in_scope)
        hosts = {tenant.host for tenant in tenants if self._is_in_scope(tenant)} - {""}
        own_hosts = self._own_hosts(hosts, counts)
        if own_hosts >= hosts and not self._site:
            return SiteCounts(counts)

        def is_own(tenant: Tenant) -> bool:
            return tenant.host in own_hosts if tenant.host else tenant not in doubtful

        others = counts.where(lambda tenant: not is_own(tenant)).changed(_with_unknown_host)
        return SiteCounts(counts.where(is_own), others if hosts - own_hosts else None)

    def _is_in_scope(self, tenant: Tenant) -> bool:
        if self._iis_sites and tenant.iis_site not in self._iis_sites:
            return False
        is_others = tenant.group in self._other_groups or tenant.iis_site in self._other_iis_sites
        return not is_others or tenant.iis_site in self._own_iis_sites

    def _own_hosts(self, logged: set[str], counts: Counts) -> set[str]:
        """The site's bare host. A server that was never told its name logs only local ones."""
        if not self._site:
            return logged
        own = {pl.select(mask_address(pl.lit(self._site.bare_host))).item()}
        if all(map(is_public_host, logged - own)):
            return own
        serving = {tenant.host for tenant in requests_by_tenant(counts.served())}
        is_nameless = not any(not host or is_public_host(host) for host in serving)
        return own | serving - {SEVERAL_HOSTS} if is_nameless else own

    def _refuse_absent_iis_sites(self, logged: Collection[str]) -> None:
        present = sorted(filter(None, logged))
        for name in self._iis_sites:
            if name not in present:
                hint = f"They have {', '.join(present)}." if present else "They name no IIS site."
                raise UsageError(f"The logs have no requests for {name}.", hint)

    def of_logs(self, logs: Collection[Log]) -> list[Log]:
        """The logs that may hold some of the requests."""
        if self._iis_sites:
            if not any(log.format.has(Field.SITE) for log in logs):
                self._refuse_absent_iis_sites({(log.iis_site or "").upper() for log in logs})
            logs = [
                log
                for log in logs
                if (log.iis_site or "").upper() in self._iis_sites or log.format.has(Field.SITE)
            ]
        return [log for log in logs if not self.why_skip(log)]

    def _is_surely_own(self, log: Log) -> bool:
        """Whether a log's lines with no host are the site's, whatever other lines show."""
        host = self._site.bare_host if self._site else None
        return not host or bool(log.iis_site) or self._groups.is_named_for(group_of(log), host)

    def may_doubt(self, logs: Collection[Log]) -> bool:
        """Whether `doubt_hostless` could change the selection."""
        return not (self._iis_sites or all(map(self._is_surely_own, self.of_logs(logs))))

    def doubt_hostless(self, counts: Counts, logs: Collection[Log]) -> list[str]:
        """Have `of_lines` drop the lines that `of_counts` would. Returns the warnings."""
        tenants = counts.tenants()
        if not (self._site and shares_logs(self._site.bare_host, counts, tenants)):
            return []
        own = [encodable(log.source.name) for log in logs if self._is_surely_own(log)]
        is_named = pl.col("host").is_not_null() | pl.col("site").is_not_null()
        self._hostless_test = is_named | pl.col(FILE).is_in(own) if own else is_named
        doubtful = {each: tenants[each] for each in self._doubtful(counts, tenants)}
        return SiteCounts(counts, doubtful=doubtful).warnings

    def of_lines(self) -> pl.Expr | None:
        """True for the requests among those of `of_logs`, or None if all are."""
        host, iis_site = pl.col("host"), pl.col("site").str.to_uppercase()
        tests = [] if self._hostless_test is None else [self._hostless_test]
        if self._iis_sites:
            tests.append(iis_site.is_in(self._iis_sites))
        if self._other_iis_sites:
            tests.append(~iis_site.is_in(list(self._other_iis_sites)))
        if self._site:
            is_own = bare_host(host) == self._site.bare_host
            is_nameless = list(self._groups.logs) == [""] and not self._groups.has_public_hosts()
            tests.append(is_own | ~is_public_name(host) if is_nameless else is_own)
        return pl.all_horizontal(test.fill_null(True) for test in tests) if tests else None


def _with_unknown_host(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.col("^host$").fill_null(UNKNOWN_HOST))

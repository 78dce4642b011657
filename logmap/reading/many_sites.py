"""Find the sites in a count, and give each its own requests and no others."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property

import polars as pl

from logmap.config.settings import ReadSettings
from logmap.errors import DamagedInputError, LogmapError
from logmap.logs.account import Account
from logmap.logs.survey import Log
from logmap.publishing.pattern import Pattern
from logmap.reading.groups import LogGroups
from logmap.reading.guess import SiteGuess
from logmap.reading.hosts import real_hosts, served_hosts, shares_logs
from logmap.reading.one_site import SiteCounts
from logmap.reading.samples import parsed, referrals_in, sites_of_hosts
from logmap.traffic.counts import Counts
from logmap.traffic.tenants import Tenant, group_of
from logmap.urls.site import Site, is_public_host

NAMES_SHOWN = 5


class LoggedSites:
    """A run's sites: the `stated` bare hosts, and those in the logs that fit `pattern`."""

    def __init__(
        self,
        counts: Counts,
        groups: LogGroups,
        settings: ReadSettings,
        stated: Collection[str],
        pattern: Pattern | None,
    ) -> None:
        self._counts, self._groups, self._pattern = counts, groups, pattern
        self._stated = stated
        self._only_iis_sites = {name.upper() for name in settings.iis_site}
        self._iis_hosts = {
            n.upper(): Site.parse(url).bare_host for n, url in settings.iis_base_urls
        }
        self._tenants = sorted(counts.tenants())
        self._group_sites = self._sites_of_groups()
        self.counts_of = counts.split(self.host_of)
        """Gives the counts of a bare host."""

    def _sites_of_groups(self) -> dict[str, Site]:
        """The site of each group that has exactly one."""
        logged = {tenant.host for tenant in self._tenants}
        known = {*self._stated, *logged, *self._groups.hosts()}

        def is_doubtful(group: str, host: str) -> bool:
            is_named = iis_sites[group] - {""} or self._groups.is_named_for(group, host)
            return (
                not is_named and host in logged and shares_logs(host, self._counts, self._tenants)
            )

        @cache
        def is_site(host: str) -> bool:
            pattern = self._pattern
            return host in known or bool(pattern and is_public_host(host) and pattern.expects(host))

        iis_sites = defaultdict(set)
        for tenant in self._tenants:
            iis_sites[tenant.group].add(tenant.iis_site)
        return {
            group: sites[0]
            for group in {*iis_sites, *self._groups.logs, *self._groups.shown} - {""}
            if len(sites := self._groups.sites_of(group, is_site)) == 1
            and (len(iis_sites[group] - {""}) <= 1 or group in self._groups.claimed)
            and not is_doubtful(group, sites[0].bare_host)
        }

    def host_of(self, tenant: Tenant) -> str | None:
        """The bare host of the site whose requests these are, or None if that can't be told."""
        if self._only_iis_sites and tenant.iis_site not in self._only_iis_sites:
            return None
        if tenant.host in self._stated or is_public_host(tenant.host):
            return tenant.host
        site = self._group_sites.get(tenant.group)
        return self._iis_hosts.get(tenant.iis_site) or (site.bare_host if site else None)

    def each(self) -> Iterator[Counts]:
        """The counts of each site of the run."""
        return map(self.counts_of, (*self._stated, *self.discovered))

    def site_counts(self, host: str) -> SiteCounts:
        """A site's counts, without other hosts': each site would be told of all the rest."""
        return SiteCounts(self.counts_of(host))

    def damage(self, accounts: Mapping[Log, Account]) -> dict[str, LogmapError]:
        """The error of each site that has a damaged log. One that may be any site's is raised."""
        errors: dict[str, LogmapError] = {}
        for log, account in accounts.items():
            if account.damage:
                hint = "Restore the file, or pass --skip-damaged to use what can be read."
                error = DamagedInputError(account.damage, hint)
                if not (site := self._group_sites.get(group_of(log))):
                    raise error
                errors[site.bare_host] = error
        return errors

    @cached_property
    def _candidates(self) -> list[str]:
        """The hosts that were served anything or have a log of their own, but for the stated."""
        with_logs = (self.host_of(tenant) for tenant in self._tenants if not tenant.host)
        served = served_hosts(self._counts.where(lambda tenant: bool(self.host_of(tenant))))
        hosts = {*served, *filter(None, with_logs)}
        return sorted(host for host in hosts if is_public_host(host) and host not in self._stated)

    @cached_property
    def discovered(self) -> list[str]:
        """The bare hosts, besides the stated ones, that the pattern is to be filled with."""
        if not (pattern := self._pattern):
            return []
        found = {host for host in self._candidates if pattern.expects(host)}
        if new := set(filter(pattern.can_add, self._candidates)) - found:
            with_logs = {site.bare_host for site in self._group_sites.values()}
            found |= new & {*with_logs, *real_hosts(self._counts)}
        return sorted(host for host in found if parsed(f"https://{host}"))

    def base_url(self, host: str) -> SiteGuess:
        """The base URL that the logs now show for a bare host."""
        return self._groups.up_to_date(self._evidence[host])

    @cached_property
    def _evidence(self) -> dict[str, SiteGuess]:
        """The base URL that the logs show for each bare host. The served rows need a `scheme`."""
        found = {
            site.bare_host: SiteGuess([site], "the site of its logs")
            for _, site in sorted(self._group_sites.items())
        }
        for rows in self._counts.served():
            served = rows.group_by("host", "scheme").agg(pl.sum("requests"))
            served = served.cast({pl.Categorical: pl.String})
            found |= sites_of_hosts(served, lambda: referrals_in(self._groups.logs.get("", [])))
        return found

    def notes(self) -> list[str]:
        """Name the hosts that are left out, and the way to bring them in."""
        if not (hosts := sorted({*self._candidates} - {*self.discovered})):
            return []
        if not self._pattern:
            cause = "have no [[site]] table"
        elif self._pattern.has_folder_for_each:
            cause = "have no folder"
        else:
            cause = "may be made up, and have no file yet"
        return [f"Hosts that are left out, since they {cause}: {_some(hosts)}."]

    def warnings(self) -> list[str]:
        """Name the logs whose requests go to no site."""
        names = {
            f"{tenant.group} ({tenant.iis_site})" if tenant.iis_site else tenant.group
            for tenant in self._tenants
            if tenant.group and not self.host_of(tenant)
            if not self._only_iis_sites or tenant.iis_site in self._only_iis_sites
        }
        if not names:
            return []
        return [
            f"These logs don't show one site, so they count for none: {_some(sorted(names))}. "
            "Name them in a [[site]] table, or with {site} in their path."
        ]


def _some(names: list[str]) -> str:
    rest = len(names) - NAMES_SHOWN
    return ", ".join(names[:NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")

"""Tell which site each group of logs is from, where their lines name no host.

The settings come first: a `[[site]]` table's `logs` and `iis_site`, and `{site}` in a log's path.
Then comes what the group's referrers show, or have shown on an earlier night. Last comes a known
site's host in the group's path.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from logmap.config.entries import Input
from logmap.config.option import SITE
from logmap.config.settings import ReadSettings
from logmap.files.source import container_of
from logmap.logs.survey import Log
from logmap.reading.finding import files_by_name
from logmap.reading.guess import MAX_CANDIDATES, SiteGuess
from logmap.reading.moves import End, after_any_move
from logmap.reading.samples import evidence_in, parsed
from logmap.state.facts import EARLIER
from logmap.traffic.tenants import Tenant, group_of
from logmap.urls.site import Site

ENOUGH_GROUPS = 200
"""If the largest this many show one site at most, the rest are its files under random names."""
GROUPS_OF_A_SITE = 8
"""The ends of only this many are looked at. Plesk keeps six logs for a site."""

_DOTTED_NAME = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+")


class LogGroups:
    def __init__(
        self, logs: Sequence[Log], settings: ReadSettings, remembered: dict[str, list[str]]
    ) -> None:
        """`remembered` holds each group's base URLs from earlier runs, and is added to."""
        self._all_logs, self._settings, self._remembered = logs, settings, remembered

    @cached_property
    def logs(self) -> dict[str, list[Log]]:
        """The logs with lines, by group, the largest first. Those that name hosts are under ""."""
        groups = defaultdict(list)
        for log in self._all_logs:
            if not log.is_empty:
                groups[group_of(log)].append(log)
        return dict(sorted(groups.items(), key=lambda item: -_size(item[1])))

    @cached_property
    def _sampled(self) -> dict[str, SiteGuess]:
        iis_sites = [name.upper() for name in self._settings.iis_site]
        found: dict[str, SiteGuess] = {}
        for number, (group, logs) in enumerate(self.logs.items()):
            if number == ENOUGH_GROUPS and len({e.site.bare_host for e in found.values()}) <= 1:
                break
            if evidence := evidence_in(logs, iis_sites):
                found[group] = evidence
        return found

    def evidence(self) -> SiteGuess | None:
        """All the sites that a sample of the logs shows, with the reason for the largest's."""
        sites: dict[str, Site] = {}
        for site in (*self._contenders(), *(it for its in self.claimed.values() for it in its)):
            sites.setdefault(site.bare_host, site)
        first = next(iter(self._sampled.values()), SiteGuess([], "named by the logs' path"))
        guesses = [first._replace(candidates=[site]) for site in sites.values()]
        guesses[:MAX_CANDIDATES] = map(self.up_to_date, guesses[:MAX_CANDIDATES])
        return guesses[0]._replace(candidates=[it.site for it in guesses]) if guesses else None

    def _contenders(self) -> list[Site]:
        """The sites that a sample shows, less the first one's aliases and hosts with no site."""
        shown = {group: evidence.candidates for group, evidence in self._sampled.items()}
        sites = [site for its in shown.values() for site in its]
        if len(set(_hosts(sites))) <= 1:
            return sites
        from logmap.reading.rivals import is_hosters_name, is_placeholder, rivals_in_sample

        if self.has_public_hosts() and shown[""][1:]:
            busiest, known = shown[""][0], {site.bare_host: site for site in shown[""]}
            rivals = rivals_in_sample(busiest.bare_host, self.logs[""])
            shown[""] = [busiest, *(known.get(it, replace(busiest, host=it)) for it in rivals)]
            sites = [site for its in shown.values() for site in its]

        def is_rival(site: Site) -> bool:
            is_logged = self.has_public_hosts() and site in shown[""]
            yields = is_hosters_name(site.host) and not is_hosters_name(sites[0].host)
            return site.bare_host != sites[0].bare_host and (is_logged or not yields)

        rival_logs = [self.logs[group] for group, its in shown.items() if any(map(is_rival, its))]
        if rival_logs and (
            is_placeholder(self.logs[next(iter(shown))]) or not all(map(is_placeholder, rival_logs))
        ):
            return sites
        return sites[:1]

    def up_to_date(self, guess: SiteGuess) -> SiteGuess:
        """A guess of one site, with the scheme and the `www.` of its latest requests."""
        ends = [
            self._ends[group]
            for group, evidence in self._sampled.items()
            if not group or guess.site.bare_host in _hosts(evidence.candidates)
        ]
        return after_any_move(guess, ends[:GROUPS_OF_A_SITE])

    @cached_property
    def _ends(self) -> dict[str, End]:
        return {group: End(self.logs[group]) for group in self._sampled}

    @cached_property
    def claimed(self) -> dict[str, list[Site]]:
        """The sites that the settings give to groups."""
        by_name = [claim for each in self._settings.logs for claim in _claims(each)]
        iis_sites = {name.upper(): url for name, url in self._settings.iis_base_urls}
        if not (by_name or iis_sites):
            return {}
        groups = defaultdict(list)
        for log in self._all_logs:
            for name in {log.source.name, container_of(log.source)}:
                groups[name].append(group_of(log))
        by_name += [
            (log.source.name, Site.parse(iis_sites[log.iis_site.upper()]))
            for log in self._all_logs
            if log.iis_site and log.iis_site.upper() in iis_sites
        ]
        claimed: dict[str, dict[str, Site]] = defaultdict(dict)
        for name, site in by_name:
            for group in filter(None, groups[name]):
                claimed[group].setdefault(site.bare_host, site)
        return {group: list(sites.values()) for group, sites in claimed.items()}

    @cached_property
    def shown(self) -> dict[str, list[Site]]:
        """The sites of each group that has any, by the settings or by its referrers."""
        remembered = self._remembered
        if any(group and group not in remembered for group in self.logs):
            for group, evidence in self._sampled.items():
                if group:
                    remembered.setdefault(group, list(map(str, evidence.candidates)))
        for group, sites in self.claimed.items():
            # Referrers that agree with a claim know the scheme and the `www.` better.
            known = {Site.parse(url).bare_host: url for url in remembered.get(group, [])}
            remembered[group] = [known.get(site.bare_host, str(site)) for site in sites]
        return {group: list(map(Site.parse, urls)) for group, urls in remembered.items()}

    def sites_of(self, group: str, is_site: Callable[[str], bool]) -> list[Site]:
        """A group's sites. `is_site` says whether a name in its path is some site's bare host."""
        if group in self.shown:
            return self.shown[group]
        names = (name for name in _names_in(group) if is_site(name.removeprefix("www.")))
        site = parsed(f"https://{next(names, '')}")
        return [site] if site else []

    def is_named_for(self, group: str, host: str) -> bool:
        """Whether the settings or its path give a group to a bare host, which referrers can't."""
        names = (name.removeprefix("www.") for name in _names_in(group))
        return host in {*_hosts(self.claimed.get(group, [])), *names}

    def hosts(self) -> list[str]:
        """The bare hosts that any group shows."""
        return sorted({site.bare_host for sites in self.shown.values() for site in sites})

    def hosts_of(self, tenants: Iterable[Tenant]) -> list[str]:
        """The bare hosts that the groups of some tenants show."""
        groups = sorted({tenant.group for tenant in tenants if not tenant.host})
        if groups == [""]:  # Its lines could name a host, but none does.
            return _hosts(self._sampled[""].candidates) if "" in self._sampled else []
        return list(dict.fromkeys(_hosts([it for g in groups for it in self.shown.get(g, [])])))

    def others_than(self, site: Site, is_strict: bool) -> dict[str, str]:
        """The groups that are not this site's, each with the reason.

        A site that has moved is still shown by its old name. So unless `is_strict`, referrers rule
        out a group only if some other log shows this site.
        """
        groups = {*self.logs, *self._remembered} - {EARLIER}
        if len(groups) <= 1 and not (is_strict or self.claimed):
            return {}
        known = {site.bare_host, *self.hosts()}
        hosts = {
            group: _hosts(self.sites_of(group, known.__contains__)) for group in {*groups, EARLIER}
        }
        is_shown = any(site.bare_host in hosts[group] for group in groups)
        others = {}
        for group, its in hosts.items():
            if not its or site.bare_host in its:
                continue
            if group in self.claimed or is_strict or is_shown or self._is_logged_host(site):
                by_referrers = group in self.shown and group not in self.claimed
                sign = "its referrers show" if by_referrers else "its name shows"
                others[group] = f"{sign} that it is from {its[0]}"
        return others

    def _is_logged_host(self, site: Site) -> bool:
        evidence = self._sampled.get("") if "" in self.logs else None
        return bool(evidence and site.bare_host in _hosts(evidence.candidates))

    def has_public_hosts(self) -> bool:
        """Whether a sample of the logs that name hosts has any with a public name."""
        evidence = self._sampled.get("")
        return bool(evidence and evidence.is_from_hosts)


def _hosts(sites: Collection[Site]) -> list[str]:
    return [site.bare_host for site in sites]


def _size(logs: Sequence[Log]) -> int:
    return sum(log.source.size for log in logs)


def _claims(named: Input) -> Iterator[tuple[str, Site]]:
    """The name of each file that an input gives to a site, with that site."""
    if not (named.base_url or SITE in named.path):
        return
    for file, name in files_by_name(named):
        if site := parsed(named.base_url or f"https://{name}"):
            yield file.address, site


def _names_in(group: str) -> list[str]:
    """What could be a host in a path: the innermost first, and then the longest.

    `a.example-access.log` gives `a.example`, but `crm.a.example.log` doesn't.
    """
    return [
        name[:end]
        for name in reversed(_DOTTED_NAME.findall(group.lower()))
        for end in range(len(name), name.index("."), -1)
        if name[end : end + 1] in ("", ".", "-")
    ]

"""The tables of a plan once they are counted, and the part of them that is each site's."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import polars as pl

from logmap.traffic.plan import Plan, merge_rows
from logmap.traffic.tenants import TENANT, Tenant

Frames = Callable[[str], Iterable[pl.DataFrame]]
"""Gives a table's rows, with their tenants: as one merged frame, unless it has a `spill_by`."""


class Counts:
    """Tables by name. Several threads may use the parts that `split` gives."""

    def __init__(
        self, plan: Plan, frames: Frames, forget: Callable[[str], None] | None = None
    ) -> None:
        """`forget` lets go of a table's frames, which may then have to be counted again."""
        self.plan = plan
        self._frames, self._forget = frames, forget
        self._merged: dict[str, pl.DataFrame] = {}

    def table(self, name: str) -> pl.DataFrame:
        """A whole table, merged over its tenants. Asking for a lazy one reads the logs again."""
        if name not in self._merged:
            frames = list(self._frames(name)) or [self.plan.empty_tables[name]]
            is_merged = not self.plan.table(name).spill_by and frames[0][TENANT].n_unique() <= 1
            frames = [rows.lazy().drop(TENANT).collect() for rows in frames]  # Eagerly, it copies.
            self._merged[name] = frames[0] if is_merged else merge_rows(frames)
        return self._merged[name]

    def take(self, name: str) -> pl.DataFrame:
        """A whole table, for its last user, who can then free its memory."""
        self.table(name)
        if self._forget:
            self._forget(name)
        return self._merged.pop(name)

    def partitions(self, name: str) -> Iterator[pl.DataFrame]:
        """A table in bounded memory, unmerged. All rows of one `spill_by` value are in a frame."""
        return (rows.drop(TENANT) for rows in self._frames(name))

    def tenants(self) -> dict[Tenant, int]:
        """Each tenant's number of requests."""
        return requests_by_tenant(self._frames(self.plan.main.name))

    def served(self) -> Iterator[pl.DataFrame]:
        """The rows that show which paths were served, with their tenants."""
        name, is_served = self.plan.served
        return (rows.filter(is_served) for rows in self._frames(name))

    def changed(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "Counts":
        """The counts with `change` applied to every frame."""
        return Counts(self.plan, lambda name: map(change, self._frames(name)), self._forget)

    def where(self, is_wanted: Callable[[Tenant], bool]) -> "Counts":
        """The counts of some tenants."""

        def frames(name: str) -> Iterator[pl.DataFrame]:
            for rows in self._frames(name):
                keys = rows[TENANT].unique().to_list()
                wanted = [key for key in keys if is_wanted(Tenant.parse(key))]
                if len(wanted) == len(keys):
                    yield rows
                elif wanted:
                    yield rows.filter(pl.col(TENANT).is_in(wanted))

        return Counts(self.plan, frames, self._forget)

    def split(self, site_of: Callable[[Tenant], str | None]) -> Callable[[str], "Counts"]:
        """A function from a site to its counts. A table that fits in memory is cut only once."""
        lock = threading.Lock()

        @cache
        def parts(name: str) -> dict[tuple[object, ...], pl.DataFrame]:
            for rows in self._frames(name):
                sites = {key: site_of(Tenant.parse(key)) for key in rows[TENANT].unique()}
                site = pl.col(TENANT).replace_strict(sites, return_dtype=pl.Categorical)
                rows = rows.with_columns(site.alias("whose"))
                return rows.partition_by("whose", as_dict=True, include_key=False)
            return {}

        def frames(site: str, name: str) -> Iterable[pl.DataFrame]:
            if self.plan.table(name).spill_by:
                return self.where(lambda tenant: site_of(tenant) == site)._frames(name)
            with lock:
                rows = parts(name).get((site,))
            return [] if rows is None else [rows]

        return lambda site: Counts(self.plan, partial(frames, site))


def requests_by_tenant(frames: Iterable[pl.DataFrame]) -> dict[Tenant, int]:
    totals: dict[Tenant, int] = {}
    for rows in frames:
        sums = rows.lazy().group_by(TENANT).agg(pl.sum("requests")).collect()
        for key, requests in sums.iter_rows():
            tenant = Tenant.parse(key)
            totals[tenant] = totals.get(tenant, 0) + requests
    return totals

"""Say whose requests a row counts, so that one tally serves every site in the logs.

A log line names its site by a host or an IIS site, or not at all. Then all that is known is its
*group*: a log and its rotations. Which site a group is from is settled after the count.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from logmap.files.source import container_of
from logmap.logs.fields import Field
from logmap.logs.pieces import Piece
from logmap.logs.survey import Log
from logmap.printable import encodable
from logmap.traffic.networks import mask_address
from logmap.urls.site import bare_host

TENANT = "tenant"
"""The key that every table of a tally has. Its values are `Tenant.key`."""
TENANT_COLUMNS = ("host", "site")
"""The request columns that it is made from."""

_MONTH, _DAY = "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_MONTH_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_YEAR = r"(?:19|20)\d\d"
_DATE = rf"""(?<!\d)(?:
      {_YEAR}[._-]?{_MONTH}(?:[._-]?{_DAY}(?:[T._-]?\d\d(?:[:._-]?\d\d){{0,2}}(?:\.\d{{3}})?Z?)?)?
    | \d\d[._-]\d\d[._-]{_YEAR} | (?:\d\d[._-])?{_MONTH_NAME}[._-]{_YEAR}
    | (?:(?<=ex)|(?<=nc)|(?<=in))\d\d{_MONTH}(?:\d\d){{0,2}}  # As IIS names them: u_ex261201.log.
    | 1\d{{9}}  # Seconds since 1970.
)(?!\d)"""
_RANDOM_ID = r"[._-](?=[a-z]*\d)(?=\d*[a-z])(?:[0-9a-f]{8,}|[0-9a-z]{16,})(?![0-9a-z])"
_DATE_IN_NAME = re.compile(rf"(?ix)[._-]?{_DATE}(?:{_RANDOM_ID})?")
_ROTATION = re.compile(r"(?i)(?:\.\d+|(?<=log)[_-]\d+)?(?:\.(?:gz|zst|bz2|xz))?$")
_DATE_FOLDERS = re.compile(
    rf"(?ix)(?<![^/])(?:\w+=)?(?:{_DATE}|{_YEAR})/(?:(?:\w+=)?\d\d?/){{0,3}}"
)


class Tenant(NamedTuple):
    """Whose requests a row counts. A part that the log doesn't tell is empty."""

    group: str = ""
    """Only if the line names no host."""
    iis_site: str = ""
    """In upper case."""
    host: str = ""
    """Without `www.`. All addresses are one host, `ANY_ADDRESS`."""

    @property
    def key(self) -> str:
        return "\t".join(self)

    @classmethod
    def parse(cls, key: str) -> "Tenant":
        return cls(*key.split("\t", 2))


def tenant_key(group: pl.Expr, iis_site: pl.Expr, host: pl.Expr) -> pl.Expr:
    """The `Tenant.key` of each request."""
    parts = (
        pl.when(host.is_null()).then(group),
        iis_site.str.to_uppercase(),
        mask_address(bare_host(host)),
    )
    key = pl.concat_str((part.fill_null("") for part in parts), separator="\t")
    return key.cast(pl.Categorical).alias(TENANT)


def group_of(log: Log | Piece) -> str:
    """A log's name without its dates and rotation, or "" if its lines name their hosts."""
    if log.format.has(Field.HOST):
        return ""
    container = container_of(log.source)
    name = without_rotation(container) + without_rotation(log.source.name[len(container) :])
    return encodable(name)


def without_rotation(path: str) -> str:
    folder, slash, name = path.replace("\\", "/").replace("\t", " ").rpartition("/")
    return _without_date_folders(folder + slash) + _ROTATION.sub("", _DATE_IN_NAME.sub("", name), 1)


@lru_cache(1024)
def _without_date_folders(folder: str) -> str:
    return _DATE_FOLDERS.sub("", folder)


class Groups:
    """Numbers the groups and IIS folders of the pieces that one worker reads."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str | None], int] = {}
        self.current = 0
        """The number of the piece that is being read."""

    def turn_to(self, piece: Piece) -> None:
        origin = group_of(piece), piece.iis_site
        self.current = self._numbers.setdefault(origin, len(self._numbers))

    def tenants(self, numbers: pl.Series, requests: pl.DataFrame) -> pl.Series:
        """The tenant of each request, from its TENANT_COLUMNS and the number of its piece."""
        origins = list(self._numbers) or [("", None)]
        group, folder = (pl.Series(part, dtype=pl.String) for part in zip(*origins, strict=True))
        iis_site = pl.col("site").fill_null(folder.gather(numbers))
        key = tenant_key(pl.lit(group.gather(numbers)), iis_site, pl.col("host"))
        return requests.select(key).to_series()

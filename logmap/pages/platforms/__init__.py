"""The software that logmap knows, as data, and which of it a site's log shows."""

import polars as pl

from logmap.pages.platforms import cms, forums, hosting, projects, shops, wikis
from logmap.pages.platforms.record import Platform
from logmap.pages.vocabulary import PROBE, any_of
from logmap.series import places_of

__all__ = ["PLATFORMS", "Platform", "any_sign", "recognise"]

PLATFORMS: tuple[Platform, ...] = (
    *cms.PLATFORMS,
    *wikis.PLATFORMS,
    *shops.PLATFORMS,
    *forums.PLATFORMS,
    *projects.PLATFORMS,
    *hosting.PLATFORMS,
)

_EXAMINED_AT_ONCE = 1000


def recognise(served_paths: pl.Series) -> tuple[Platform, ...]:
    """The platforms that have a sign among the paths that were answered 200 or 304.

    One search finds the signs of all platforms not yet seen, and only a few of its matches are
    tried against each. Most paths are no sign, but every topic of a forum may be one.
    """
    paths, unseen = served_paths, PLATFORMS
    while unseen and len(paths := paths.gather(places_of(paths, any_sign(*unseen)))):
        some, paths = paths.head(_EXAMINED_AT_ONCE), paths.slice(_EXAMINED_AT_ONCE)
        # A server with soft 404s answers scanners' probes for any software.
        some = some.filter(~some.str.contains(PROBE))
        unseen = tuple(it for it in unseen if not some.str.contains(any_sign(it)).any())
    return tuple(it for it in PLATFORMS if it not in unseen)


def any_sign(*platforms: Platform) -> str:
    return "(?i)" + any_of(*(platform.signs for platform in platforms))

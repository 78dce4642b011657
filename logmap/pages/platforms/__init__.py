"""The software that logmap knows, as data, and which of it a site's log shows."""

from functools import lru_cache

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
_GROUP = 7


def recognise(served_paths: pl.Series) -> tuple[Platform, ...]:
    """The platforms that have a sign among the paths that were answered 200 or 304.

    One search finds the signs of all platforms not yet seen, and only a few of its matches are
    tried against each. Most paths are no sign, but every topic of a forum may be one.
    """
    paths, unseen = served_paths, PLATFORMS
    while unseen and len(paths):
        paths = paths.gather(places_of(paths, any_sign(*unseen)))
        some, paths = paths.head(_EXAMINED_AT_ONCE), paths.slice(_EXAMINED_AT_ONCE)
        shown = _shown_by(frozenset(some))
        unseen = tuple(it for it in unseen if it not in shown)
    return tuple(it for it in PLATFORMS if it not in unseen)


@lru_cache(maxsize=4)
def _shown_by(signs: frozenset[str]) -> tuple[Platform, ...]:
    """The platforms of these signs. A build asks several times, and compiling regexes is slow."""
    if not signs:
        return ()
    paths = pl.Series(list(signs))
    # A server with soft 404s answers scanners' probes for any software.
    paths = paths.filter(~paths.str.contains(PROBE))

    def are_shown(*platforms: Platform) -> bool:
        return paths.str.contains(any_sign(*platforms)).any()

    groups = (PLATFORMS[at : at + _GROUP] for at in range(0, len(PLATFORMS), _GROUP))
    return tuple(it for group in groups if are_shown(*group) for it in group if are_shown(it))


def any_sign(*platforms: Platform) -> str:
    return "(?i)" + any_of(*(platform.signs for platform in platforms))

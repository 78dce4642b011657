"""Pages that are fetched, by `--crawl` or `--verify`. The HTTP client is loaded only for those."""

from collections.abc import Iterator

import polars as pl

from logmap.sources.found import Choose, Found, SiteRun

CRAWLED, VERIFIED, LINKS = "crawled", "verified", "links"
"""The names of a site's tables in the state."""


def find(run: SiteRun) -> Iterator[Found]:
    if run.settings.fetching.crawl:
        from logmap.sources.fetched.crawling import crawl

        yield from crawl(run)


def settle(run: SiteRun, choose: Choose) -> tuple[pl.DataFrame, list[Found]]:
    """The chosen pages, after what earlier fetches showed and any that `--verify` makes now."""
    fetching = run.settings.fetching
    earlier = (VERIFIED,) if fetching.crawl else (VERIFIED, CRAWLED)
    if not fetching.verify and all(run.state.read(name) is None for name in earlier):
        return choose([]), []
    from logmap.sources.fetched.memory import Memory
    from logmap.sources.fetched.pages import extras_for_verifying
    from logmap.sources.fetched.remembered import choose_with, verified_share

    memory, found = Memory(run, extras_for_verifying(run.settings)), []
    pages, warnings = choose_with(memory, run, choose)
    if fetching.verify:
        from logmap.sources.fetched.verifying import Verifier

        verifier = Verifier(run, memory)
        while verifier.next_round(pages):
            pages, warnings = choose_with(memory, run, choose)
        pages, conclusion = verifier.conclude(pages)
        found = [conclusion, Found(warnings=warnings)]
    return pages, [*found, Found(summary={"verified_share": verified_share(pages)})]

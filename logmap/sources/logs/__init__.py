"""Pages from access logs. The scanner is loaded only for a build that has logs."""

from collections.abc import Iterator

from logmap.sources.found import Found, SiteRun


def find(run: SiteRun) -> Iterator[Found]:
    if run.counts:
        from logmap.sources.logs.pages import find_in_counts

        yield from find_in_counts(run.counts(), run.site, run.settings.rules, run.output.url_regex)

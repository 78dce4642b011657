"""Print what a job did, on one screen."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rich.table import Table
from rich.text import Text

from logmap.cli.terminal import console, count
from logmap.pages.rules import REASONS
from logmap.printable import printable
from logmap.results import Explanation, Exported, Page, ReadSummary, Summaries, Summary
from logmap.urls.queries import ROUTE, UNNAMED

SKIPPED_SHOWN = 2
ORPHANS_SHOWN = 3
LABEL_WIDTH = 10
_MADE_UP_NAMES = {
    UNNAMED: f"{UNNAMED} for a value without a name, as in ?FrontPage",
    ROUTE: f"{ROUTE} for a route, as in ?/forum/7",
}


def print_facts(facts: Iterable[tuple[str, str]]) -> None:
    out = console()
    for label, text in facts:
        out.print(
            Text.assemble((label.ljust(LABEL_WIDTH), "bold"), printable(text)), soft_wrap=True
        )


def print_export(result: Exported, verbose: bool) -> None:
    written = "Export", f"{count(result.rows, 'row')} in {result.written}"
    print_facts([*reading_facts(result, verbose), written])


def print_build(summary: Summary, verbose: bool) -> None:
    sites = summary.sites if isinstance(summary, Summaries) else [summary]
    if explanations := [site.explanation for site in sites if site.explanation]:
        for explanation in [each for each in explanations if each.page] or explanations:
            print_explanation(explanation)
    elif isinstance(summary, Summaries):
        _print_sites(summary, verbose)
    else:
        _print_site(summary, verbose)


def _print_sites(summary: Summaries, verbose: bool) -> None:
    """Print a line for each site, or with `verbose` all that its own run would print."""
    print_facts([*reading_facts(summary, verbose), *_window(summary)])
    for site in summary.sites:
        if verbose:
            console().print()
            _print_site(site, verbose)
        else:
            label, written = _written(site)
            left_out = sum(site.left_out.values())
            print_facts([(label, f"{site.site}: {written}; {left_out:,} left out")])
            print_facts(_learned(site))
    sites = [] if verbose else summary.sites
    common = (
        [note for note in sites[0].notes if all(note in s.notes for s in sites)] if sites else []
    )
    own = [f"{site.site}: {note}" for site in sites for note in site.notes if note not in common]
    _print_notes([*summary.notes, *common, *own])


def _print_notes(notes: list[str]) -> None:
    if notes:
        out = console()
        out.print()
        out.print("\n".join(map(printable, notes)), style="dim", soft_wrap=True)


def _print_site(summary: Summary, verbose: bool) -> None:
    out = console()
    print_facts(_facts(summary, verbose))

    origin = summary.site[: summary.site.index("/", len("https://"))]
    top = [(page.hits, page.url.removeprefix(origin), "") for page in summary.top_pages]
    left_out = [(total, *REASONS[reason]) for reason, total in summary.left_out.items()]
    width = max((len(f"{row[0]:,}") for row in top + left_out), default=0)
    for title, rows in (("Top pages, by hits", top), ("URLs left out", left_out)):
        if rows:
            table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
            table.add_column(justify="right", min_width=width, style="cyan", no_wrap=True)
            table.add_column(overflow="fold")
            table.add_column(style="dim", no_wrap=True)
            for total, text, flag in rows:
                table.add_row(f"{total:,}", text, flag)
            out.print()
            out.print(title, style="bold")
            out.print(table)

    notes = list(summary.notes)
    if summary.other_hosts:
        notes.insert(0, f"The logs also name {', '.join(summary.other_hosts)}.")
    if summary.parameters:
        names = ", ".join(
            f"{_parameter(name)} ({total:,})" for name, total in summary.parameters.items()
        )
        notes.insert(0, f"Requests ignored for a parameter (--keep-query): {names}")
    _print_notes(notes)
    if verbose:
        out.print("\nCount of file extensions on URLs:", style="bold")
        for extension, total in summary.extensions.items():
            out.print(f"{total:>9} {extension}")
        out.print(f"Number of errors: {summary.unusable}")
        out.print(f"Number of warnings: {len(summary.warnings)}")


def reading_facts(summary: ReadSummary, verbose: bool) -> Iterator[tuple[str, str]]:
    if summary.files:
        formats = Counter(file.format for file in summary.files)
        kinds = [f"{total} {name}" if len(formats) > 1 else name for name, total in formats.items()]
        yield "Logs", f"{count(len(summary.files), 'file')}: {', '.join(kinds)}"
        for file in summary.files if verbose else []:
            yield (
                "",
                f"{file.path}: {file.format}, {count(file.lines, 'line')}, {file.bad_lines:,} bad",
            )
        lines = (
            f"{summary.lines:,}: {count(summary.requests, 'request')}, {summary.bad_lines:,} bad"
        )
        other = summary.blank_and_header_lines
        yield "Lines", lines + (f", {other:,} blank or header" if other else "")
        if summary.outside_period:
            yield "Period", f"leaves out {count(summary.outside_period, 'request')}"
        for bad in summary.first_bad_lines:
            yield "Bad line", f"{bad.path}:{bad.line}" + (f": {bad.text}" if verbose else "")
    skipped = [("Skipped", f"{name}: {why}") for name, why in summary.skipped.items()]
    yield from skipped if verbose else _first(SKIPPED_SHOWN, skipped)


def _first(most: int, facts: list[tuple[str, str]]) -> list[tuple[str, str]]:
    rest = len(facts) - most
    return [*facts[:most], ("", f"and {rest:,} more (-v)")] if rest > 0 else facts


def _facts(summary: Summary, verbose: bool) -> Iterator[tuple[str, str]]:
    yield "Site", f"{summary.site} ({summary.site_reason})"
    yield from reading_facts(summary, verbose)
    yield from _window(summary)
    yield from _learned(summary)
    if summary.files_walked:
        yield "Docroot", count(summary.files_walked, "file")
    if summary.stated:
        yield "Stated", count(summary.stated, "URL")
    if summary.crawled:
        yield "Crawled", count(summary.crawled, "URL")
    if (share := summary.verified_share) is not None:
        tonight = count(summary.verified, "page")
        yield "Verified", f"{tonight} in this run; {int(share * 100)}% of those listed"
    if summary.broken_links is not None:
        yield "Broken", count(summary.broken_links, "link")
    if summary.orphans:
        orphans = [("", url) for url in summary.orphans]
        yield "Orphans", f"{count(len(summary.orphans), 'page')} visited, but not linked"
        yield from orphans if verbose else _first(ORPHANS_SHOWN, orphans)

    yield _written(summary)
    if summary.changes:
        yield "Changes", ", ".join(f"{total:,} {kind}" for kind, total in summary.changes.items())
    if summary.notified or summary.queued:
        yield "IndexNow", f"{count(summary.notified, 'URL')} sent, {summary.queued:,} waiting"


def _window(summary: Summary) -> Iterator[tuple[str, str]]:
    if summary.days is not None:
        nothing_new = "" if summary.lines else "; nothing new in the logs"
        yield "Window", f"{count(summary.days, 'day')} with requests{nothing_new}"


def _learned(summary: Summary) -> Iterator[tuple[str, str]]:
    if names := summary.learned_parameters:
        yield "Learned", f"parameters that name pages: {', '.join(map(_parameter, names))}"


def _parameter(name: str) -> str:
    """A parameter's name, explained if logmap made the name up."""
    return _MADE_UP_NAMES.get(name, name)


def _written(summary: Summary) -> tuple[str, str]:
    output, *shards = summary.written
    result = f"{count(summary.urls, 'URL')} in {output}"
    if shards:
        result += f", an index of {count(len(shards), 'sitemap')}"
    if summary.dry_run:
        return "Dry run", f"would list {result}"
    return "Sitemap", result + ("" if summary.changed else " (unchanged)")


def print_explanation(explanation: Explanation) -> None:
    lines = [explanation.url]
    page, others = explanation.page, explanation.other_spellings
    if page:
        lines += _verdict(page)
    elif others:
        lines.append("  No source has this spelling.")
    elif "?" in explanation.url:
        lines.append("  Not listed: no source has this URL, or its query was dropped.")
        lines.append("  Only parameters that name pages are kept. See --keep-query.")
    else:
        lines.append("  Not listed: no source has this URL.")
        lines.append("  A page that nobody has visited needs --docroot or --crawl.")
    for other in others:
        if other.reason == "spelling" or (page and page.listed):
            lines.append(f"  Also seen as {other.url} ({count(other.hits, 'hit')})")
        else:
            lines += [f"The same page is {other.url}", *_verdict(other)]
    console().print("\n".join(map(printable, lines)), soft_wrap=True)


def _verdict(page: Page) -> list[str]:
    facts = [count(page.hits, "hit")]
    facts += [f"priority {page.priority}"] if page.priority is not None else []
    facts += [f"last modified {page.lastmod}"] if page.lastmod else []
    verdict = "Listed."
    if page.reason:
        why, flag = REASONS[page.reason]
        verdict = f"Left out ({page.reason}): {why}." + (f" See {flag}." if flag else "")
    known = f"  {', '.join(facts)}; known from: {page.sources.replace(' ', ', ')}"
    return [f"  {verdict}", known, *([f"  In the logs: {page.evidence}."] if page.evidence else [])]

"""A glob that matches nothing is pointed out, since it may be mistyped."""

import pytest

import logmap
from logmap.pages import filters
from tests.support.helpers import BASE, IIS_FIELDS, iis_line, line, write_log


def notes(lines, **options):
    summary = logmap.build(write_log("a.log", lines), base_url=BASE, **options)
    return [note.partition(". A glob")[0] for note in summary.notes if "No URL matches" in note]


@pytest.mark.parametrize("sampled", [2, 500])
def test_only_the_globs_that_match_nothing_are_named(monkeypatch, sampled):
    monkeypatch.setattr(filters, "SAMPLED_MATCHES", sampled)
    paths = ["/", "/blog/a", "/drafts/a", "/x.pdf", *(f"/old/{n}" for n in range(40))]
    exclude = ["/old/*", "/darfts/*", "/old/7", "*.pdf", f"{BASE}drafts/*", "/gone", "/drafts"]
    lines = [*map(line, paths), line("/gone", 404)]
    assert notes(lines, exclude=exclude, only=["/blog/*", "/nwes/*"]) == [
        "No URL matches --exclude '/darfts/*', '/drafts'",
        "No URL matches --only '/nwes/*'",
    ]


def test_another_sites_urls_are_no_match():
    lines = [line("/", vhost="example.com:443"), line("/a.pdf", vhost="other.example:443")]
    assert notes(lines, exclude="*.pdf") == ["No URL matches --exclude '*.pdf'"]


def test_case_is_ignored_as_in_the_filter():
    assert notes([IIS_FIELDS, iis_line("/"), iis_line("/old/a")], exclude="/OLD/*") == []

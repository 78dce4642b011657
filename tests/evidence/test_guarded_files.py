"""A server can guard any file, so being in the docroot doesn't outweigh the signs of a login."""

import pytest

from tests.support.helpers import BASE, write
from tests.support.traffic import STAFF, crawl, login, public_site, visit

SITE = [*public_site(), login()]


def docroot(*paths):
    for path in paths:
        write(f"www{path}", "<title>A page</title>")
    return {"docroot": "www"}


def test_a_plain_file_that_only_its_owner_has_read_is_listed(verdicts):
    found = verdicts(*SITE, visit("/about.html", STAFF), **docroot("/about.html", "/new.html"))
    assert (found["/about.html"], found["/new.html"]) == (1, 0)


@pytest.mark.parametrize("status", [302, 403])
@pytest.mark.parametrize("path", ["/rota.html", "/minutes.pdf"])
def test_a_file_that_refuses_strangers_and_serves_insiders_is_withheld(verdicts, path, status):
    lines = visit(path, 7, status), visit(path, STAFF, hours=1)
    assert verdicts(*SITE, *lines, **docroot(path))[path] == "insiders"


def test_a_folder_for_insiders_is_withheld_with_its_unvisited_files(verdicts):
    seen = [f"/club/{name}.html" for name in ("rota", "fees", "keys")]
    unseen = "/club/accounts.html", "/club/2026/minutes.pdf"
    lines = [crawl(seen[0], 302), *(visit(path, STAFF, hours=1) for path in seen)]
    found = verdicts(*SITE, *lines, **docroot(*seen, *unseen, "/clubs.html", "/a/club/b.html"))
    assert found[seen[0]] == "insiders"
    assert {found[path] for path in (*seen[1:], *unseen)} == {"closed_folder"}
    assert (found["/clubs.html"], found["/a/club/b.html"]) == (0, 0)


def test_a_folder_that_refuses_nobody_stays_listed(verdicts):
    paths = [f"/manual/{name}.html" for name in ("a", "b", "c", "d")]
    found = verdicts(*SITE, *(visit(path, STAFF) for path in paths[:3]), **docroot(*paths))
    assert [found[path] for path in paths] == [1, 1, 1, 0]


@pytest.mark.parametrize("folder", ["drafts", "_drafts", "private", "intranet"])
def test_html_in_a_folder_that_is_named_private_is_withheld(verdicts, folder):
    found = verdicts(**docroot(f"/{folder}/a.html", f"/docs/{folder}/a.html", "/api/a.html"))
    assert found == {f"/{folder}/a.html": "private", f"/docs/{folder}/a.html": 0, "/api/a.html": 0}


def test_a_private_name_counts_once_only_insiders_have_seen_the_file(verdicts):
    found = verdicts(*SITE, visit("/internal/a.html", STAFF), **docroot("/internal/a.html"))
    assert found["/internal/a.html"] == "insiders"


def test_listing_all_files_does_not_vouch_for_a_script(verdicts):
    docroot("/roster.php", "/lounge/index.php", "/closed.php", "/open.php")
    directory = f'<directory path="www" url="{BASE}" default_file="index.php"/>'
    config = write("config.xml", f'<site base_url="{BASE}" store_into="s.xml">{directory}</site>')
    lines = [visit("/roster.php", STAFF), visit("/lounge/", STAFF), crawl("/closed.php")]
    lines += [crawl("/closed.php", 302, hours=hours) for hours in (1, 2)]
    found = verdicts(*SITE, *lines, config=config)
    scripts = [found[path] for path in ("/roster.php", "/lounge/", "/closed.php", "/open.php")]
    assert scripts == ["insiders", "insiders", "denied", 0]

import base64
import random

import polars as pl
import pytest

import logmap
from logmap.urls.secrets import carries_secret
from tests.support.helpers import BASE, IIS_FIELDS, iis_line, line, text_of, write, write_log

GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"


def test_a_hit_is_a_get_answered_200_or_304(verdicts):
    assert verdicts(
        *(line("/a"), line("/a", 304), line("/a", 206), line("/a", method="HEAD")),
        *(line("/big.pdf", 206), line("/form", method="POST"), line("/broken", 500)),
    ) == {"/a": 2, "/big.pdf": 0, "/form": "not_served", "/broken": "not_served"}


def test_bots_count_unless_told_otherwise(verdicts):
    lines = line("/a"), line("/a", agent=GOOGLEBOT), line("/b", agent="curl/8.5.0")
    assert verdicts(*lines) == {"/a": 2, "/b": 1}
    assert verdicts(*lines, no_bots=True) == {"/a": 1, "/b": "bots_only"}


def test_queries_go_by_an_allow_list(verdicts):
    targets = (
        "/?utm_source=x&gclid=1", "/?title=buy-pills", "/?p=12&fbclid=z", "/?p=12", "/?p=twelve",
        "/s?lang=de&page=2", "/s?page=2&lang=de", "/s?page=2&lang=de", "/t?lang=de&token=1",
    )  # fmt: skip
    lines = (line(each, size=900 + 900 * ("p=12" in each), referrer=BASE + "s") for each in targets)
    assert verdicts(*lines, keep_query=["lang", "page"]) == {
        "/": 1,
        "/?p=12": 2,
        "/s?page=2&lang=de": 3,
        "/s?lang=de&page=2": "spelling",
        "/t?lang=de": "query",
    }


def test_a_parameter_with_no_value_is_not_taken_for_a_kept_one(verdicts):
    targets = "/a?v2", "/b?v21", "/c?1700000000", "/d?utm_source%3Dnews"
    assert verdicts(*map(line, targets), keep_query="v2") == {
        "/a?v2": 1,
        "/b": "query",
        "/c": "query",
        "/d": 1,
    }


def test_the_summary_names_parameters_and_never_their_values(cli):
    write_log("a.log", map(line, ["/", "/?sort=hush", "/?sort=hush2", "/?hush3"]))
    outcome = cli("build", "a.log", "--base-url", BASE, "--json", "--pages", "pages.csv")
    assert outcome.json["parameters"] == {"sort": 2, "(unnamed)": 1}
    assert "hush" not in outcome.out + text_of("pages.csv")


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        ([(200, 0), (404, 1)], "gone"),
        ([(200, 0), (410, 1)], "gone"),
        ([(404, 0), (200, 1)], 1),
        ([(200, 0), (404, 0)], 1),
        ([(404, 0), (200, 1), (404, 24)], 1),
        ([(404, 0), (200, 1), (404, 25)], "gone"),
        ([(200, 0), (301, 1)], "moved"),
        ([(200, 0), (308, 1)], "moved"),
        ([(301, 0), (200, 1), (301, 2), (301, 3), (301, 4)], 1),
        ([(200, 0), (500, 1), (503, 2), (429, 3)], 1),
    ],
)
def test_still_there_goes_by_logged_time(verdicts, answers, verdict):
    lines = [line("/a", status, hours=hours) for status, hours in answers]
    assert verdicts(*lines) == verdicts(*reversed(lines)) == {"/a": verdict}


def test_only_that_exact_request_counts_against_a_page(verdicts):
    assert verdicts(
        *(line("/"), line("/?author=9", 404, hours=1), line("/?utm_source=x", 301, hours=1)),
        *(line("/", 404, hours=1, method="POST"), line("/a/"), line("/a", 301, hours=1)),
    ) == {"/": 1, "/a/": 1, "/a": "not_served"}


def test_where_live_pages_redirect_too_a_move_takes_three_answers(verdicts):
    assert verdicts(
        *(line("/live", 301), line("/live", hours=1)),
        *(line("/a"), *[line("/a", 301, hours=1)] * 2),
        *(line("/b"), *[line("/b", 301, hours=1)] * 3),
    ) == {"/live": 1, "/a": 1, "/b": "moved"}


def test_redirects_from_the_other_scheme_or_host_remove_nothing(verdicts):
    assert verdicts(
        *(line("/a", vhost="example.com:443"), line("/b", vhost="example.com:443")),
        *(
            line("/a", 301, hours=1, vhost=vhost)
            for vhost in ("example.com:80", "www.example.com:443")
        ),
        line("/b", 404, hours=1, vhost="example.com:443"),
    ) == {"/a": 1, "/b": "gone"}


def test_behind_a_proxy_that_ends_tls_a_404_still_counts(verdicts):
    lines = line("/a", vhost="example.com:80"), line("/a", 404, hours=1, vhost="example.com:80")
    assert verdicts(*lines) == {"/a": "gone"}


@pytest.mark.parametrize(
    ("spellings", "listed"),
    [
        (["/caf%C3%A9", "/caf%c3%a9", r"/caf\xc3\xa9"], "/caf%C3%A9"),
        (["/%7Ea/b", "/~a/./c/../b"], "/~a/b"),
        (["/a", "/a", "/a/", "/a/index.html", "/a/default.aspx"], "/a/"),
        (["/a", "/a/index.html", "/a/index.html"], "/a/index.html"),
        (["/", "/index.php", "//"], "/"),
        (["/a.html", "/a.html", "/a.html/"], "/a.html"),
        (["/c++", "/c++", "/c%2B%2B"], "/c++"),
        (["/a[1]|100%zz"], "/a%5B1%5D%7C100%25zz"),
    ],
)
def test_spellings_of_one_page_add_up(verdicts, spellings, listed):
    found = verdicts(*map(line, spellings))
    assert {path: hits for path, hits in found.items() if hits != "spelling"} == {
        listed: len(spellings)
    }


def test_case_is_one_spelling_only_on_iis(verdicts):
    assert verdicts(line("/A"), line("/a")) == {"/A": 1, "/a": 1}
    assert verdicts(IIS_FIELDS, *map(iis_line, ["/A", "/a", "/A"])) == {"/A": 3, "/a": "spelling"}


VERDICTS = {
    "asset": "/a.css /wiki/app.js /a.JS /a.png /a.woff2 /a.mp4 /a.tar.gz /feed/ /a.xcal /a.rss /a.py /a.json /readme.txt",
    "site_file": "/robots.txt /404.html /en/error.php /google0123456789abcdef.html /sitemap.xml",
    "private": """/admin/users/ /Admin /login.php /de/account/orders /en-gb/cart //admin/ /api/v1/x
        /%61dmin/ /admin%2Fusers /cart;jsessionid=1 /blog/wp-admin/ /xmlrpc.php /a/phpMyAdmin/
        /x/../staging/ /health /shop/checkout/ /wp-content/uploads/wpforms/1/cv.pdf /wp-content/""",
    "sensitive": """/.git/config /a/.env /%2ehtpasswd /db.sql /a.php.bak /a.html~ /site.access /a.pcap
        /server.key /web.config /access.log.1 /error_log /id_rsa /passwords.txt /config.php""",
    "secret": """/a;jsessionid=A1 /u/name@example.org /u/name%40example.org /(S(abcdefghijklmnopqrstuvwx))/a
        /share/123e4567-e89b-12d3-a456-426614174000 /r/5f4dcc3b5aa765d61d8327deb882cf99
        /t/eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.x""",
    "mangled": "/a.html%20target= /a.html%22%3E",
    1: """/a.pdf /v1.2/j.doe /docs/admin/setup.html /administering-medicine /apiary/ /notes.txt /@name
        /blog/404.html /tags/rss /tag/swagger/ /wp-content/uploads/menu.pdf /how-to-repot-a-boston-fern-in-10-steps-without-killing-it-in-2026
        /wiki/WindowsServer2012InstallationGuide /p/phone-s21-5g-128gb-sm-g991b /docs/pkg@1.2.3
        /wiki/%E6%97%A5%E6%9C%AC%E8%AA%9E%E3%81%AE%E3%83%9A%E3%83%BC%E3%82%B8 /status /status/today
        /wiki/Node.js /Donaudampfschifffahrtsgesellschaft /post/a-title-1a2b3c4d5e6f""",
}


@pytest.mark.parametrize("verdict", VERDICTS)
def test_what_a_url_says_of_itself(verdicts, verdict):
    paths = VERDICTS[verdict].split()
    found = verdicts(*map(line, paths))
    assert {path: it for path, it in found.items() if it not in (verdict, "spelling")} == {}
    assert len(found) == len(paths)


def test_nearly_all_random_tokens_are_seen():
    rng = random.Random(1)
    tokens = [base64.urlsafe_b64encode(rng.randbytes(24)).decode() for _ in range(2000)]
    assert carries_secret("/invite/" + pl.Series(tokens)).mean() > 0.98


def test_assets_can_be_included_but_never_secrets(verdicts):
    found = verdicts(
        *map(line, ["/a.png", "/robots.txt", "/db.sql.gz", "/sitemap.xml"]), include_assets=True
    )
    assert found == {
        "/a.png": 1,
        "/robots.txt": "site_file",
        "/db.sql.gz": "sensitive",
        "/sitemap.xml": "site_file",
    }


def test_folder_listings(verdicts):
    targets = "/f/ /f/?C=N;O=A /f/a/?C=M;O=D /f/b/ /f/b/tool /f/b/a.pdf /f/c/ /f/c/index.html /g/"
    found = verdicts(*map(line, targets.split()))
    assert [path for path, hits in found.items() if isinstance(hits, int)] == [
        "/f/b/a.pdf",
        "/f/c/",
        "/g/",
    ]


def test_one_stray_request_to_sort_a_real_page_removes_nothing(verdicts):
    lines = [
        line("/"),
        line("/?C=N;O=D"),
        *[line("/blog/")] * 20,
        line("/blog/?C=N;O=D"),
        line("/blog/a/"),
    ]
    assert verdicts(*lines) == {"/": 1, "/blog/": 20, "/blog/a/": 1}


def test_what_only_logged_in_users_got_is_withheld(verdicts):
    lines = line("/a", user="editor"), line("/b", user="editor"), line("/b")
    assert verdicts(*lines) == {"/a": "login", "/b": 2}
    assert verdicts(*lines, allow="/a") == {"/a": 1, "/b": 2}


@pytest.mark.parametrize(("site_wide", "verdict"), [(0, "denied"), (10, 20)])
def test_a_page_that_turns_visitors_away_more_than_the_site_does(verdicts, site_wide, verdict):
    lines = [line(f"/{page}") for page in "abcde" for _ in range(20)]
    lines += [line(f"/{page}", 302) for page in "abcd" for _ in range(site_wide)]
    found = verdicts(*lines, *[line("/e", 302)] * 10)
    assert found == {"/a": 20, "/b": 20, "/c": 20, "/d": 20, "/e": verdict}


def test_private_areas_start_below_the_base_path(verdicts):
    found = verdicts(*map(line, ["/shop/", "/shop/admin/", "/shopping"]), base_url=BASE + "shop")
    assert found == {"/shop/": 1, "/shop/admin/": "private", "/shopping": "other_site"}


def test_a_proxy_probe_is_not_listed(verdicts):
    found = verdicts(line("/"), line("http://other.example/"), line("http://example.com/a"))
    assert found == {"/": 1, "/a": 1, "http://other.example/": "other_site"}


def test_a_url_too_long_for_the_protocol(verdicts):
    fits = "/" + "w" * (2047 - len(BASE))
    assert verdicts(line(fits), line(fits + "w")) == {fits: 1, fits + "w": "too_long"}


def test_robots_txt_is_obeyed_unless_allowed(verdicts):
    write("robots.txt", "User-agent: *\nDisallow: /a\n")
    found = verdicts(line("/a1"), line("/a2"), line("/b"), robots="robots.txt", allow="/a2")
    assert found == {"/a1": "robots", "/a2": 1, "/b": 1}


@pytest.mark.parametrize(
    ("options", "listed"),
    [
        ({"exclude": "/a/*"}, "/b.php?id=1 /caf%C3%A9%20x"),
        ({"exclude": ["/*.php", "/café *"]}, "/a/ /a/x"),
        ({"exclude": "*example.com/a/?"}, "/a/ /b.php?id=1 /caf%C3%A9%20x"),
        ({"exclude": "*/index.html"}, "/a/ /a/x /b.php?id=1 /caf%C3%A9%20x"),
        ({"only": ["/[ab]*"], "exclude": "/a/x"}, "/a/ /b.php?id=1"),
    ],
)
def test_filters_see_the_final_spelling(verdicts, options, listed):
    found = verdicts(
        *map(line, ["/a/", "/a/index.html", "/a/x", "/b.php?id=1", "/caf%C3%A9%20x"]), **options
    )
    assert [path for path, hits in found.items() if isinstance(hits, int)] == listed.split()


@pytest.mark.parametrize(
    ("hits", "priorities"),
    [([7], ["0.5"]), ([3, 3], ["0.5"] * 2), ([1, 90, 5, 5, 2], ["0.1", "1.0", "0.7", "0.7", "0.4"]),
     (range(1, 9), ["0.1", "0.2286", "0.3571", "0.4857", "0.6143", "0.7429", "0.8714", "1.0"])],
)  # fmt: skip
def test_priority_follows_the_dense_rank_of_listed_pages(hits, priorities):
    lines = [line(f"/{page}") for page, count in enumerate(hits) for _ in range(count)]
    logmap.build(write_log("a.log", lines + [line("/a.css")] * 4), base_url=BASE)
    assert [
        part.partition("<")[0] for part in text_of("sitemap.xml").split("<priority>")[1:]
    ] == priorities
    assert "lastmod" not in text_of("sitemap.xml")


@pytest.mark.parametrize("status", [302, 401, 403, 451])
def test_a_page_that_was_closed_is_withheld(verdicts, status):
    refusals = [line("/a", status, hours=hours) for hours in (1, 2)]
    assert verdicts(*[line("/a")] * 100, *refusals) == {"/a": "denied"}
    assert verdicts(*[line("/a")] * 100, *refusals, line("/a", hours=3)) == {"/a": 101}


def test_on_iis_filters_robots_and_parameter_names_ignore_case(verdicts):
    write("robots.txt", "User-agent: *\nDisallow: /secret/\n")
    lines = IIS_FIELDS, iis_line("/About"), iis_line("/Secret/a"), iis_line("/p.aspx", "ID=5")
    found = verdicts(*lines, robots="robots.txt", exclude="/about*")
    assert found == {"/About": "filter", "/Secret/a": "robots", "/p.aspx?ID=5": 1}


def test_on_iis_a_kept_parameter_keeps_its_value_in_any_case(verdicts):
    lines = [IIS_FIELDS, iis_line("/p.aspx", "productId=5"), iis_line("/p.aspx", "productId=6")]
    found = verdicts(*lines, keep_query="productid")
    assert found == {"/p.aspx?productId=5": 1, "/p.aspx?productId=6": 1}

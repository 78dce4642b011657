"""One run, and one state, serve every site in the logs."""

import gzip
from pathlib import Path

import polars as pl
import pytest

import logmap
from logmap.reading import passes, samples
from tests.support.helpers import (
    IIS_FIELDS,
    append,
    browsed,
    iis_line,
    line,
    locations,
    log_bytes,
    snapshot,
    write,
    write_log,
)

A, B = "https://www.a.example", "http://b.example"
EACH = "srv/{site}/sitemap.xml"
VHOSTS = [
    line("/", vhost="www.a.example:443"),
    line("/ferns", vhost="www.a.example:443"),
    line("/ferns", vhost="a.example:443"),
    line("/moss", vhost="b.example:80"),
]


@pytest.fixture(autouse=True)
def folders(in_empty_folder):
    for host in ("a.example", "b.example"):
        Path("srv", host).mkdir(parents=True)


def published(pattern="srv/*/sitemap.xml"):
    return sorted(url for path in Path().glob(pattern) for url in locations(path))


def test_each_host_gets_its_sitemap_from_one_pass(monkeypatch):
    calls, read = [], passes.tally_on_threads
    monkeypatch.setattr(passes, "tally_on_threads", lambda *a: calls.append(a) or read(*a))
    summary = logmap.build(write_log("a.log", VHOSTS), output=EACH)
    assert locations("srv/a.example/sitemap.xml") == [f"{A}/", f"{A}/ferns"]
    assert locations("srv/b.example/sitemap.xml") == [f"{B}/moss"]
    assert [(site.site, site.urls) for site in summary.sites] == [(f"{A}/", 2), (f"{B}/", 1)]
    assert (summary.urls, summary.requests, len(calls)) == (3, 4, 1)


def test_a_site_beyond_the_sample_is_found(monkeypatch):
    monkeypatch.setattr(samples, "SAMPLE_SIZES", (1,))
    logmap.build(write_log("a.log", VHOSTS[:1] * 9000 + VHOSTS[3:]), output=EACH)
    assert published() == [f"{B}/moss", f"{A}/"]


def test_the_other_paths_take_the_site_too(cli):
    write("srv/a.example/new.html")
    flags = "--docroot", "srv/{site}", "--pages", "{site}.csv"
    outcome = cli("build", write_log("a.log", VHOSTS), "-o", "srv/{site}", *flags)
    assert published() == [f"{B}/moss", f"{A}/", f"{A}/ferns", f"{A}/new.html"]
    assert pl.read_csv("b.example.csv")["url"].to_list() == [f"{B}/moss"]
    assert f"{A}/: 3 URLs in {Path('srv/a.example/sitemap.xml')}" in outcome.out


def test_a_base_url_fills_the_pattern_for_one_site():
    summary = logmap.build(write_log("a.log", VHOSTS), output=EACH, base_url=B)
    assert (published(), summary.site) == ([f"{B}/moss"], f"{B}/")


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"output": EACH, "pages": "pages.csv"}, "Several sites would write pages.csv"),
        ({"output": EACH, "state": "{site}"}, "One state serves"),
        ({"output": EACH, "docroot": "srv/{site}", "pages": "srv/{site}/p.csv"}, "in the docroot"),
        ({"output": EACH, "docroot": "srv/{site}", "state": "srv/b.example/s"}, "in the docroot"),
        ({"docroot": "srv/{site}"}, "needs a site"),
        ({"output": "absent/{site}/sitemap.xml"}, "have no folder: a.example, b.example"),
        ({"site": [A, B]}, "Several sites would write sitemap.xml"),
        ({"site": [A, "https://a.example/"], "output": EACH}, "Two .* tables"),
        ({"site": [{"output": "a.xml"}]}, "needs a base_url"),
        ({"site": [{"base_url": A, "state": "s"}]}, "unknown key 'state'"),
    ],
)
def test_settings_that_would_mix_sites_are_refused(options, saying):
    log = write_log("a.log", VHOSTS)
    before = snapshot()
    with pytest.raises(logmap.UsageError, match=saying):
        logmap.build(log, **options)
    assert snapshot() == before


MADE_UP = ["evil.example", "..", "../x", "a.example/../../x", "192.0.2.1", "localhost", "x" * 300 + ".example", "xn--a.example", "a.example-00001", "www.com"]  # fmt: skip


@pytest.mark.parametrize("output", [EACH, "srv/{site}.xml"])
def test_a_made_up_host_makes_no_file_and_fails_nothing(cli, output):
    probes = [line(path, vhost=f"{host}:443") for host in MADE_UP for path in ("/", "/ferns")]
    write_log("a.log", VHOSTS * 10 + probes)
    before = set(Path().rglob("*"))
    outcome = cli("build", "a.log", "-o", output, "-q")
    assert (outcome.status, outcome.err) == (0, "")
    made = {Path(output.format(site=host)) for host in ("a.example", "b.example")}
    assert set(Path().rglob("*")) - before == made


def test_a_host_too_long_for_a_files_name_fails_nothing(cli):
    host = ".".join(["x" * 60] * 4) + ".example"
    write_log("a.log", [*VHOSTS, line("/own", vhost=f"{host}:443")])
    outcome = cli("build", "a.log", "-o", "srv/{site}.xml", "--state", "state", "-q")
    assert (outcome.status, outcome.err, len(published("srv/*.xml"))) == (0, "", 3)


def test_a_logged_host_with_no_page_is_only_noted():
    write_log("a.log", [*VHOSTS[:3], line("/.env", vhost="b.example:80")])
    summary = logmap.build("a.log", output=EACH)
    assert (published(), summary.failures) == ([f"{A}/", f"{A}/ferns"], {})
    assert "b.example has no page" in " ".join(summary.notes)


def test_one_sites_failure_leaves_the_others_published(cli):
    write("srv/a.example/sitemap.xml", "<html>Not a sitemap</html>")
    outcome = cli("build", write_log("a.log", VHOSTS), "-o", EACH, "--json")
    assert (outcome.status, published()) == (1, [f"{B}/moss"])
    assert outcome.err.startswith("error: a.example: ")
    assert list(outcome.json["failures"]) == ["a.example"]
    with pytest.raises(logmap.SitesError) as raised:
        logmap.build("a.log", output=EACH)
    assert [site.site for site in raised.value.summary.sites] == [f"{B}/"]


@pytest.mark.parametrize("content", [None, b"Not a log.\n", gzip.compress(log_bytes([line("/a")] * 99))[:-9]])  # fmt: skip
def test_a_sites_own_bad_log_fails_only_that_site(content):
    if content:
        write("a.gz", content)
    sites = [{"base_url": A, "logs": "a.gz"}, {"base_url": B, "logs": write_log("b", [line("/b")])}]
    with pytest.raises(logmap.SitesError) as raised:
        logmap.build(site=sites, output=EACH)
    assert (list(raised.value.errors), published()) == (["a.example"], [f"{B}/b"])


@pytest.mark.parametrize("content", [b"Not a log.\n", gzip.compress(log_bytes([line("/a")] * 99), mtime=0)[:20]])  # fmt: skip
def test_a_bad_log_with_a_site_in_its_path_fails_only_that_site(cli, content):
    write("logs/a.example/x.gz", content)
    write_log("logs/www.b.example/x.log", [line("/b")])
    outcome = cli("build", "logs/{site}/x*", "-o", EACH, "--json")
    assert (outcome.status, published()) == (1, ["https://www.b.example/b"])
    assert (list(outcome.json["failures"]), outcome.json["warnings"]) == (["a.example"], [])


def test_tables_give_sites_their_own_settings(cli):
    targets = "/?n=1", "/x", "/y", "/z"
    write_log("etc/a.log", [line(t, vhost=f"{h}.example:443") for t in targets for h in "abc"])
    write(
        "etc/logmap.toml",
        f"""logs = "a.log"
        exclude = "/x"
        [[site]]
        base_url = "{A}"
        output = "a.xml"
        keep_query = "n"
        exclude = "/y"
        [[site]]
        base_url = "{B}"
        output = "b.xml"
        """,
    )
    outcome = cli("build", "--config", "etc/logmap.toml", "--exclude", "/z")
    assert published("etc/*.xml") == [f"{B}/y", f"{A}/?n=1"]
    assert "no [[site]] table: c.example" in outcome.out
    cli("build", "--config", "etc/logmap.toml", "--base-url", B)
    assert published("etc/*.xml") == [f"{B}/y", f"{B}/z", f"{A}/?n=1"]


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (("logs/a.example/x.log", "logs/b.example/x.log"), {"logs": "logs/{site}/*.log"}),
        (("logs/www.a.example-access.log", "logs/b.example.log.1"), {"logs": "logs"}),
        (("1", "2"), {"site": [{"base_url": f"https://{h}.example", "logs": n} for h, n in ("a1", "b2")]}),
    ],
)  # fmt: skip
def test_a_log_with_no_hosts_and_no_referrers_is_known_by_its_name(names, options):
    for name, path in zip(names, ("/a", "/b"), strict=True):
        write_log(name, [line(path)])
    logmap.build(output=EACH, **options)
    assert [url.replace("www.", "") for url in locations("srv/a.example/sitemap.xml")] == [
        "https://a.example/a"
    ]
    assert locations("srv/b.example/sitemap.xml") == ["https://b.example/b"]


def test_a_log_is_known_by_its_referrers_or_goes_to_no_site():
    write_log("logs/web1.log", browsed(A, ["/a", "/aa"]))
    write_log("logs/web2.log", browsed(B, ["/b", "/bb"]))
    write_log("logs/web2.log.1", [line("/old")])
    write_log("logs/web3.log", [line("/payroll")])
    write_log("logs/crm.a.example.log", [line("/customers")])
    summary = logmap.build("logs", output=EACH)
    assert published() == [f"{B}/b", f"{B}/bb", f"{B}/old", f"{A}/a", f"{A}/aa"]
    assert "count for none: logs/crm.a.example.log, logs/web3.log" in summary.warnings[0]


@pytest.mark.parametrize("logs", ["logs", "both.log"])
def test_iis_sites_are_given_to_tables(logs):
    write_log("logs/W3SVC1/u_ex261207.log", [IIS_FIELDS, iis_line("/a")])
    write_log("logs/W3SVC2/u_ex261207.log", [IIS_FIELDS, iis_line("/b")])
    lines = iis_line("/a") + " W3SVC1", iis_line("/b") + " W3SVC2", iis_line("/c") + " W3SVC3"
    write_log("both.log", [IIS_FIELDS + " s-sitename", *lines])
    sites = [{"base_url": A, "iis_site": "w3svc1"}, {"base_url": B, "iis_site": "W3SVC2"}]
    logmap.build(logs, site=sites, output=EACH)
    assert published() == [f"{B}/b", f"{A}/a"]


def test_one_state_serves_them_all_and_guards_each():
    def night():
        return logmap.build("logs", output=EACH, state="state")

    write_log("logs/a.log", VHOSTS[:3])
    write_log("logs/b.log", browsed(B, ["/b", "/bb"]))
    night()
    write_log("logs/a.log", [line("/new", hours=1, vhost="a.example:443")])
    write_log("logs/b.log", [line("/quiet", hours=1)])
    assert [site.changes["added"] for site in night().sites] == [1, 1]
    everything = [f"{B}/b", f"{B}/bb", f"{B}/quiet", f"{A}/", f"{A}/ferns", f"{A}/new"]
    assert published() == everything

    append("logs/a.log", [line("/newer", hours=2, vhost="a.example:443")])
    append("logs/b.log", [line(path, 404, hours=2) for path in ("/b", "/bb")])
    for _ in range(2):
        with pytest.raises(logmap.SitesError) as raised:
            night()
        assert "remove 2 of the 3" in raised.value.summary.failures["b.example"]
    assert published() == [*everything, f"{A}/newer"]


def test_another_sites_sitemap_in_a_sites_place_is_left_alone():
    logmap.write_sitemap(["/x"], "srv/a.example/sitemap.xml", base_url="https://c.example/")
    with pytest.raises(logmap.SitesError):
        logmap.build(write_log("a.log", VHOSTS), output=EACH)
    assert published() == [f"{B}/moss", "https://c.example/x"]


def test_in_a_tables_logs_the_pattern_stands_for_that_site_alone():
    write_log("logs/a.example/x.log", [line("/a")])
    write_log("logs/b.example/x.log", [line("/payroll")])
    logmap.build(site=[{"base_url": A, "logs": "logs/{site}/*.log"}], output=EACH)
    assert published() == [f"{A}/a"]


@pytest.mark.parametrize("name", ["sitemap.xml", "report.html"])
def test_a_host_whose_folder_links_to_anothers_is_left_out(cli, name):
    Path("srv/0.example").symlink_to("b.example")
    write_log("a.log", [*VHOSTS, line("/alias", vhost="0.example:443")])
    command, flag = ("build", "-o") if name == "sitemap.xml" else ("profile", "--html")
    outcome = cli(command, "a.log", flag, f"srv/{{site}}/{name}", "--json")
    assert (outcome.status, len(outcome.json["sites"])) == (0, 2)
    assert "0.example is left out: its file is b.example's." in outcome.json["notes"]
    assert "/alias" not in Path("srv/b.example", name).read_text(encoding="utf-8")


def test_hosts_that_share_a_folder_of_neither_fail_alone_unless_a_table_names_one():
    Path("shared").mkdir()
    for host in ("c.example", "d.example"):
        Path("srv", host).symlink_to("../shared")
    write_log("a.log", [*VHOSTS, *(line(f"/{h}", vhost=f"{h}.example:443") for h in "cd")])
    with pytest.raises(logmap.SitesError) as raised:
        logmap.build("a.log", output=EACH)
    assert (list(raised.value.errors), len(published())) == (["c.example", "d.example"], 3)
    logmap.build("a.log", output=EACH, site=["https://d.example"])
    assert locations("shared/sitemap.xml") == ["https://d.example/d"]


def test_a_run_for_one_unnamed_site_blames_a_state_of_many():
    logmap.build(write_log("a.log", VHOSTS), output=EACH, state="state")
    with pytest.raises(logmap.UsageError, match="The state serves several sites"):
        logmap.build(write_log("b.log", VHOSTS[3:]), state="state")

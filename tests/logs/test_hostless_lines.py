"""Lines that name no host, in logs whose other lines do."""

import polars as pl
import pytest

import logmap
from logmap.reading import logset
from tests.support.helpers import BASE, browsed, line, locations, write_log

OWN, OTHER = "www.example.com", "hr.example.org"
CHANGES = {
    "last": "{line} {host}",
    "first": "{host}:443 {line}",
}


def named(host, paths, change="first"):
    return [CHANGES[change].format(line=line(path), host=host) for path in paths * 10]


def hostless(paths):
    return [line(path) for path in paths * 120]


def listed(logs, **options):
    logmap.build(logs, base_url=BASE, **options)
    return sorted(url.removeprefix(BASE) for url in locations())


@pytest.mark.parametrize("change", CHANGES)
def test_pages_from_before_a_shared_log_named_hosts_are_not_listed(change):
    later = named(OWN, ["/a"], change) + named(OTHER, ["/pay"], change)
    log = write_log("access.log", hostless(["/a", "/salaries"]) + later)
    assert listed(log) == ["a"]
    summary = logmap.build(log, base_url=BASE)
    assert "(no host)" in summary.other_hosts
    assert any("name no host" in warning for warning in summary.warnings)
    report = logmap.profile(log, site=OWN)
    assert "/salaries" not in report.panel("pages").frame["url"]
    assert any("name no host" in warning for warning in report.warnings)


@pytest.mark.slow
def test_nor_are_those_that_an_earlier_night_stored():
    write_log("logs/access.log.1", hostless(["/a", "/salaries"]))
    assert listed("logs", state="state") == ["a", "salaries"]
    write_log("logs/access.log", named(OWN, ["/a"]) + named(OTHER, ["/pay"]))
    assert listed("logs", state="state") == ["a"]


@pytest.mark.parametrize(
    "later",
    [
        named(OWN, ["/a"]),
        named(OWN, ["/a"]) + named("alias.example.net", ["/a"]),
        named(OWN, ["/a"]) + named("made-up.example.net", ["/old"])[:1],
        named(OTHER, ["/pay"]) + named("wiki.example.org", ["/plans"]),
    ],
    ids=["one site", "an alias", "a made-up host", "only other sites"],
)
def test_they_are_listed_if_nothing_shows_that_the_site_shares_a_log(later):
    write_log("logs/access.log.1", hostless(["/a", "/old"]))
    write_log("logs/access.log", later)
    assert listed("logs") == ["a", "old"]


def test_a_log_that_is_named_for_the_site_is_its_own():
    write_log(f"logs/{OWN}-access.log", hostless(["/old"]))
    write_log("logs/all.log", named(OWN, ["/a"]) + named(OTHER, ["/pay"]))
    assert listed("logs") == ["a", "old"]


@pytest.mark.slow
def test_a_run_for_every_site_gives_them_to_none():
    earlier = browsed(BASE.rstrip("/"), ["/a", "/b", "/c"]) + hostless(["/salaries"])
    write_log("logs/access.log.1", earlier)
    write_log("logs/access.log", named(OWN, ["/a"]) + named(OTHER, ["/pay"]))
    logmap.build("logs", output="{site}.xml")
    assert [url.rpartition("/")[2] for url in locations("example.com.xml")] == ["a"]


@pytest.mark.slow
@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("other, kept", [(["/pay"], []), (["/a"], ["/salaries"])])
def test_rows_are_those_that_a_build_counts(other, kept, is_large, monkeypatch, caplog):
    monkeypatch.setattr(logset, "QUICKLY_READ_BYTES", 0 if is_large else 1 << 30)
    monkeypatch.setattr(logset, "COUNTED_SAMPLE", 1)
    write_log(f"logs/{OWN}-\udce9.log", hostless(["/old"]))
    write_log(
        "logs/all.log", hostless(["/salaries"]) * 40 + named(OWN, ["/a"]) + named(OTHER, other)
    )
    expected = {"/a", "/old", *kept}
    assert {f"/{path}" for path in listed("logs")} == expected
    assert set(logmap.scan("logs", site=OWN).collect()["path"]) == expected
    for sql in ("SELECT path FROM requests", "SELECT path, count(*) FROM requests GROUP BY 1"):
        assert set(logmap.query(sql, "logs", site=OWN)["path"]) == expected
    warnings = logmap.export("logs", "a.parquet", site=OWN).warnings
    assert set(pl.read_parquet("a.parquet")["path"]) == expected
    warned = [text for text in (*caplog.messages, *warnings) if "count for none: 4,800" in text]
    assert len(warned) == (0 if kept else 4)


def test_a_name_that_is_not_utf_8_has_one_spelling():
    write_log("caf\udce9.log", [line("/a")])
    assert logmap.query("SELECT file FROM requests", "*.log").item() == r"caf\udce9.log"

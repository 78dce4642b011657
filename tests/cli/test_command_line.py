import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import logmap
from tests.support.helpers import BASE, LOGMAP, SAMPLES, line, locations, write, write_log

SAMPLE = ("build", SAMPLES / "apache", "--docroot", SAMPLES / "docroot")
SITE = "https://www.example.com"


def test_the_samples_give_their_public_pages(cli):
    outcome = cli(*SAMPLE)
    paths = """/ /about.html /blog/ /blog/new-cuttings.html /blog/repotting-ferns.html
        /blog/winter-light.html /caf%C3%A9.html /guides/soil.pdf /shop/ /shop/item.php?id=12
        /shop/item.php?id=31"""
    assert locations() == [SITE + path for path in paths.split()]
    assert "11 URLs in sitemap.xml" in outcome.out
    assert len(outcome.out.splitlines()) < 32


def test_json_and_pages_agree(cli):
    summary = cli(*SAMPLE, "--json", "--pages", "pages.csv").json
    pages = pl.read_csv("pages.csv")
    assert ",".join(pages.columns) == "url,hits,priority,lastmod,sources,listed,reason,evidence"
    assert pages.filter("listed")["url"].to_list() == locations()
    assert summary["urls"] == len(locations())
    assert summary["left_out"] == dict(pages["reason"].drop_nulls().value_counts().rows())
    assert (len(summary["files"]), summary["bad_lines"]) == (3, 0)


@pytest.mark.parametrize(
    ("url", "saying"),
    [
        ("/café.html", "Listed."),
        ("http://example.com/admin/#top", "private area. See --allow"),
        ("blog/index.html", f"The same page is {SITE}/blog/\n  Listed."),
        ("/blog/index.php", "No source has this spelling.\nThe same page is"),
        ("/absent", "no source has this URL"),
    ],
)
def test_explain(cli, url, saying):
    assert saying in cli(*SAMPLE, "--explain", url).out
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("typed", "saying"),
    [
        ("export a.log", "export needs --output.\nUsage: logmap export [OPTIONS] --output FILE"),
        ("validate", "validate needs FILE|URL.\nUsage: logmap validate"),
        ("build a.log -o", "-o needs a value."),
        ("build --max-urls many", "--max-urls takes a whole number, not 'many'."),
        ("build --crawl-rate fast", "--crawl-rate takes a number, not 'fast'."),
        ("build --date-order x", 'Invalid value "x" for --date-order. Choose from'),
        ("build a.log --exclude drafts", "The glob 'drafts' can match no URL"),
        ("a.log", "A command must come before a.log.\nThe commands are build, profile"),
        ("-q build a.log", "A command must come before -q."),
        ("biuld", 'Unknown command "biuld". Did you mean "build"?'),
        ("query a.log SELECT", "a.log is a path, not SQL."),
    ],
)
def test_a_slip_on_the_command_line_is_named(cli, typed, saying):
    write("a.log")
    outcome = cli(*typed.split())
    assert outcome.status == 2
    assert outcome.err.startswith(f"error: {saying}")


def test_help_is_also_a_command(cli):
    assert "Usage: logmap COMMAND" in cli("help").out
    assert "Usage: logmap validate" in cli("help", "validate").out


def test_the_trial_that_init_suggests_sends_no_request(cli):
    out = cli("init", SAMPLES / "apache", "--docroot", SAMPLES / "docroot").out
    assert "--no-verify" in out
    trial = cli(*out.partition("Try it: logmap ")[2].split(), "--json").json
    assert (trial["dry_run"], trial["verified"], trial["urls"]) == (True, 0, 11)


def test_init_says_that_it_found_no_logs(cli, monkeypatch):
    monkeypatch.setattr("logmap.jobs.init.USUAL_LOGS", ["absent.log*"])
    assert cli("init", "--docroot", ".").err.startswith("error: Found no access logs")


def test_a_dry_run_writes_nothing(cli):
    assert "would list 11 URLs" in cli(*SAMPLE, "--dry-run").out
    assert not list(Path().iterdir())


def test_quiet_prints_only_that_the_sitemap_has_halved(cli):
    for count, warning in (
        (10, ""),
        (6, ""),
        (3, "warning: sitemap.xml shrinks from 6 URLs to 3.\n"),
    ):
        write_log("a.log", [line(f"/{number}") for number in range(count)])
        outcome = cli("build", "a.log", "--base-url", BASE, "-q", "--max-urls", 4)
        assert (outcome.status, outcome.out, outcome.err) == (0, "", warning)


def test_text_from_a_log_cannot_control_the_terminal(cli):
    write_log("[red]\x1b.log", [line("/[bold]\x1b[2J"), "\x1b]0;title\x07 [blink]"])
    out = cli("build", "[red]\x1b.log", "--base-url", BASE, "-v").out
    assert "\x1b" not in out
    assert r"[red]\x1b.log:2: \x1b]0;title\x07 [blink]" in out


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "logmap", *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["build", "--help"]])
def test_help_loads_nothing_heavy(arguments):
    heavy = {"polars", "numba", "numpy", "msgspec", "markdown_it", "pygments"}
    assert not heavy & imported_by(*arguments)


@pytest.mark.slow
def test_a_quiet_build_loads_only_what_it_uses():
    logmap.write_sitemap([f"/{number}" for number in range(99)], base_url=SITE)  # So it warns.
    imported = imported_by(*SAMPLE, "-q")
    assert "polars" in imported
    assert not {"rich", "docstring_parser", "aiohttp", "jinja2", "distributed"} & imported
    imported = imported_by("build", SAMPLES / "apache", "-q", "--dry-run")
    assert not {"selectolax", "tomllib", "logmap.sources.stated.sitemap"} & imported


def test_a_flag_can_turn_off_a_switch_of_the_config(cli):
    write("logmap.toml", "dry_run = true")
    assert cli(*SAMPLE, "--json").json["dry_run"]
    assert not cli(*SAMPLE, "--json", "--dry-run=false").json["dry_run"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["build", "--help"], 0),
        (["completion", "bash"], 0),
        (SAMPLE, 0),
        (["query", "SELECT * FROM requests", SAMPLES / "apache", "--csv"], 0),
        (["validate", "faulty.txt"], 1),
    ],
)
def test_a_closed_pipe_changes_nothing(arguments, status):
    write("faulty.txt", f"{BASE}\n{BASE}\n")
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*LOGMAP, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (status, b"")


@pytest.mark.slow
def test_a_narrow_encoding_spells_out_what_it_lacks():
    command = [*LOGMAP, *SAMPLE, "-o", "地図.xml"]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u5730\u56f3.xml" in out


def test_a_sitemap_that_windows_holds_open_is_waited_for(cli, monkeypatch):
    in_use = PermissionError()
    in_use.winerror = 32
    refusals, replace = [in_use], Path.replace

    def refuse_once(draft, path):
        if refusals:
            raise refusals.pop()
        replace(draft, path)

    monkeypatch.setattr(Path, "replace", refuse_once)
    assert (cli(*SAMPLE).status, refusals) == (0, [])
    assert locations()


def test_a_path_that_the_system_refuses_is_no_traceback(cli):
    outcome = cli(*SAMPLE, "-o", "long" * 99 + "/sitemap.xml")
    assert (outcome.status, outcome.err[:12]) == (1, "error: Can't")


def test_init_keeps_an_s3_address(cli):
    cli("init", "s3://logs/site/", "--base-url", BASE, "--docroot", "www")
    assert 'logs = ["s3://logs/site/"]' in Path("logmap.toml").read_text()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("pro", "profile"),
        ("build --dry", "--dry-run"),
        ("build -q acc", "access.log"),
        ("build a.log b.log --crawl acc", "access.log"),
        ("build -o acc", "access.log"),
        ("build --date-order m", "mdy"),
        ("query SQL acc", "access.log"),
        ("validate acc", "access.log"),
    ],
)
def test_bash_completes(cli, program, typed, offered):
    write("access.log")
    write("logmap.bash", cli("completion", "bash").out)
    script = f"""source logmap.bash
        COMP_WORDS=(logmap {typed})
        COMP_CWORD={len(typed.split())}
        _logmap
        echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output([program("bash"), "-c", script], text=True) == f"{offered}\n"


@pytest.mark.slow
def test_a_terminal_shows_progress_and_is_asked_for_the_site():
    pty = pytest.importorskip("pty")
    write_log("a.log", [line("/a", vhost="a.example:443"), line("/b", vhost="b.example:443")])
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    command = [*LOGMAP, "build", "a.log"]
    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as process:
        os.write(ours, b"2\n")
        screen = b""
        while b"--robots" not in screen and b"error" not in screen:
            screen += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 0
    assert b"2. https://b.example/" in screen
    assert b"Reading logs" in screen
    assert locations() == ["https://b.example/b"]

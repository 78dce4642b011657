"""A plain command line skips cyclopts, and must mean what cyclopts would make of it."""

import random

import pytest

from logmap.cli.app import application
from logmap.cli.given import read_plainly
from logmap.config.commands import BuildSettings
from logmap.config.option import keys_of

WORDS = ["a.log", "logs/", "~/x", "s3://b/k*", "a,b", "7", "true", "é =", "*.gz", "build", "-"]
ODD_WORDS = ["", " ", "--", "None", "null", '["a"]', "{site}/a", "-5", "-h", "--version", "-qv"]


def as_texts(flags):
    return {
        name: [str(each) for each in value] if isinstance(value, list) else str(value)
        for name, value in flags.items()
        if value is not None and (name, value) != ("json", False)
    }


def test_a_usual_command_line_is_plain():
    words = "a.log -q --state s -o www/ --exclude /a --exclude /b b.log"
    flags = {"quiet": True, "state": "s", "output": "www/", "exclude": ["/a", "/b"]}
    assert read_plainly(BuildSettings, words.split()) == (["a.log", "b.log"], flags)


@pytest.mark.slow
def test_what_is_read_plainly_is_what_cyclopts_reads():
    rng, app, compared = random.Random(1), application(["build"]), set()
    flags = [f"--{name.replace('_', '-')}" for name in keys_of(BuildSettings)] + ["-o", "-q", "-v"]
    lines = [[flag, word] for flag in flags for word in [rng.choice(WORDS[:-1]), *ODD_WORDS]]
    lines += [rng.choices(flags + WORDS * 4 + ODD_WORDS, k=rng.randint(0, 6)) for _ in range(600)]
    for words in lines:
        if plain := read_plainly(BuildSettings, words):
            _, given, _ = app.parse_args(["build", *words], exit_on_error=False)
            parsed = given.kwargs.get("flags")
            assert list(map(str, given.args)) == plain[0]
            assert as_texts(vars(parsed) if parsed else {}) == as_texts(plain[1])
            compared |= plain[1].keys()
    assert len(compared) > 30

"""`logmap build`."""

import sys

from logmap.cli import terminal
from logmap.cli.flags import Flags, Logs, with_flags_of
from logmap.cli.running import outcome_of, report, running, status_after
from logmap.config.commands import BuildSettings


@with_flags_of(BuildSettings)
class BuildFlags(Flags):
    pass


def build(*logs: Logs, flags: BuildFlags | None = None) -> int:
    """Write a sitemap of the pages that a site serves.

    Example: logmap build /var/log/httpd/access.log* -o /var/www/html/sitemap.xml
    """
    flags = flags or BuildFlags()
    settings = flags.settings(BuildSettings, logs)
    if settings.nightly.state:  # Else imports would starve the thread that checks its files.
        sys.setswitchinterval(0.0002)
    quiet, verbose = settings.printing.quiet, settings.printing.verbose
    output = None if settings.has_many_sites else settings.writing.path
    with running(settings.printing, output) as progress:
        from logmap.jobs.build import run

        def ask(problem: str, candidates: list[str]) -> str:
            with progress.paused():
                return terminal.ask_site(problem, candidates)

        asking = ask if terminal.is_interactive() else None
        summary, errors = outcome_of(lambda: run(settings, progress, asking))

    if (
        settings.expects_pings
        and not settings.publishing.notify
        and (verbose or sys.stderr.isatty())
    ):
        terminal.note(
            "Search engines no longer take pings. For IndexNow, run: logmap init --notify"
        )

    def show() -> None:
        from logmap.cli.summary import print_build

        print_build(summary, verbose)

    is_silent = quiet and settings.preview.explain is None
    report(summary, settings.printing, flags.json, None if is_silent else show)
    return status_after(errors)

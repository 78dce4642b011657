"""`logmap build`, as cyclopts knows it."""

from logmap.cli.building import build_and_print
from logmap.cli.flags import Flags, Logs, with_flags_of
from logmap.config.commands import BuildSettings


@with_flags_of(BuildSettings)
class BuildFlags(Flags):
    pass


def build(*logs: Logs, flags: BuildFlags | None = None) -> int:
    """Write a sitemap of the pages that a site serves.

    Example: logmap build /var/log/httpd/access.log* -o /var/www/html/sitemap.xml
    """
    return build_and_print(logs, vars(flags or BuildFlags()))

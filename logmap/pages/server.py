"""What is known of a site's server as a whole, as against its single pages."""

from dataclasses import dataclass, field

from logmap.pages.platforms import Platform
from logmap.pages.screen import Screen
from logmap.urls.site import Site


@dataclass(frozen=True)
class Server:
    site: Site
    ignores_case: bool = False
    platforms: tuple[Platform, ...] = ()
    page_parameters: tuple[str, ...] = ()
    """The query parameters that the logs show to name pages."""
    bare_folders: tuple[str, ...] = ()
    """The paths of the docroot's folders that have no index file."""
    screen: Screen = field(default_factory=Screen)
    """What its plain URLs are known not to match. Only the logs give one."""

    def __or__(self, other: "Server") -> "Server":
        """What two sources know together."""
        return Server(
            self.site,
            self.ignores_case or other.ignores_case,
            tuple(dict.fromkeys(self.platforms + other.platforms)),
            self.page_parameters + other.page_parameters,
            self.bare_folders + other.bare_folders,
            self.screen if self.screen.regexes else other.screen,
        )

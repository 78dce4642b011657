"""Settle the base URL of a run for one site. This loads no scanner, since it may have no logs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from logmap.config.commands import BuildSettings
from logmap.errors import UsageError
from logmap.publishing.output import Output
from logmap.urls.site import Site

MAX_CANDIDATES = 8

Ask = Callable[[str, list[str]], str]
"""Given the problem and the candidates, returns a base URL."""


class SiteGuess(NamedTuple):
    """The sites that some inputs point to, the likeliest first."""

    candidates: list[Site]
    why: str
    is_from_hosts: bool = False
    """Whether it is from a sample's host fields, which may have missed a site."""

    @property
    def site(self) -> Site:
        return self.candidates[0]


class UnknownSiteError(UsageError):
    def __init__(self, problem: str, candidates: Sequence[Site]) -> None:
        self.candidates = [str(site) for site in candidates[:MAX_CANDIDATES]]
        hint = "Name it with --base-url, as in --base-url https://www.example.com/"
        if candidates:
            hint = f"Choose with --base-url. Candidates: {' '.join(self.candidates)}"
        super().__init__(problem, hint)


def several_sites(inputs: str, candidates: Sequence[Site]) -> UnknownSiteError:
    problem = f"The {inputs} point to several sites."
    each = " For a sitemap of each, put {site} in -o." if inputs == "logs" else ""
    return UnknownSiteError(problem + each, candidates)


def settle_site(
    settings: BuildSettings, gather: Callable[[], SiteGuess | None], output: Output, ask: Ask | None
) -> SiteGuess:
    """The one site: as it is given, or as the inputs and the old sitemap show, or as answered."""
    if settings.site.base_url is not None:
        return SiteGuess([Site.parse(settings.site.base_url)], settings.site.base_url_origin)
    try:
        return _guess(
            gather() or SiteGuess([], ""), output, "logs" if settings.read.logs else "inputs"
        )
    except UnknownSiteError as error:
        if ask is None:
            raise
        return SiteGuess([Site.parse(ask(error.message, error.candidates))], "as you answered")


def _guess(evidence: SiteGuess, output: Output, inputs: str) -> SiteGuess:
    previous = output.site()
    match evidence.candidates:
        case [] if previous:
            return SiteGuess([previous], f"the site of the existing {output.name}")
        case []:
            raise UnknownSiteError(f"The {inputs} don't show which site this is.", [])
        case [site] if previous in (None, site):
            return evidence
        case [site] if previous and previous == replace(site, scheme="https"):
            # Where both schemes are served, the last lines favour now one and now the other.
            return evidence._replace(candidates=[previous], why=f"as in the existing {output.name}")
        case [site] if previous:
            problem = f"The {inputs} point to {site}, but {output.address} lists {previous}."
            problem += " To keep that file, pass another -o."
            raise UnknownSiteError(problem, [site, previous])
    raise several_sites(inputs, evidence.candidates)

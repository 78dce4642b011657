"""Put the tests of evidence together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import polars as pl

from logmap.evidence.aliases import LONG_FORM, TAB, judge_long_forms, judge_second_paths, judge_tabs
from logmap.evidence.catch_all import judge_shells, like_probes, unreferred
from logmap.evidence.company import judge_lone_sightings, with_company
from logmap.evidence.courtesy import COURTESY_PAGE, courtesy_pages, is_excused, vouch_for
from logmap.evidence.endpoints import (
    judge_blank_refusals,
    judge_endpoints,
    judge_form_targets,
    past_an_error,
)
from logmap.evidence.events import Events, find_events
from logmap.evidence.in_place import judge_refusals_in_place
from logmap.evidence.insiders import find_insiders, telling_names
from logmap.evidence.logged import (
    MAY_BE_NO_PAGE,
    Logged,
    found,
    is_among,
    is_document,
    is_probe,
    url,
    with_evidence,
)
from logmap.evidence.maintenance import Maintenance, find_maintenance
from logmap.evidence.open_ended import (
    CAPITAL,
    OPEN_ENDED,
    judge_letter_case,
    judge_open_ended,
)
from logmap.evidence.passwords import judge_password_forms
from logmap.evidence.rarities import judge_rarities
from logmap.evidence.redesigns import shrunk_no_more, usual_shrinking
from logmap.evidence.removals import judge_removals
from logmap.evidence.scanners import (
    GUESSED_FOLDER,
    judge_guessed_folders,
    judge_guesses,
    judge_programs,
    judge_strays,
)
from logmap.evidence.sections import judge_closed_areas
from logmap.evidence.shrinking import judge_shrinking
from logmap.evidence.tokens import MAY_HOLD_TOKEN, judge_tokens
from logmap.evidence.toolbars import vouch_by_toolbars, with_toolbars
from logmap.evidence.twins import find_twins
from logmap.evidence.witnesses import witnessed
from logmap.pages.evidence import Evidence, is_doubted
from logmap.pages.server import Server
from logmap.pages.vocabulary import INDEX_FILES, PROBE
from logmap.series import computed
from logmap.threads import aside


class Weighed(NamedTuple):
    served: pl.DataFrame
    """Each served URL, with its `evidence` and whether it `has_insiders`."""
    events: Events
    maintenance: list[Maintenance]
    answers_anything: bool


def searched_in_weighing(server: Server) -> tuple[str, ...]:
    """The regexes that `weigh` looks for in every URL. It is only faster for those listed here."""
    names = OPEN_ENDED, LONG_FORM, TAB, CAPITAL, MAY_HOLD_TOKEN, PROBE, GUESSED_FOLDER
    return *names, COURTESY_PAGE, *telling_names(server), *MAY_BE_NO_PAGE


def weigh(
    logged: Logged,
    writes: pl.DataFrame,
    referrers: Callable[[], pl.Series],
    named_by_owner: Sequence[str],
) -> Weighed:
    """Find each served URL's evidence. `referrers` may have to read the logs again."""
    events, referrers = find_events(logged), cache(referrers)
    if events.moved_at is not None:
        served = logged.served.with_columns(Evidence.SITE_MOVED.of(), has_insiders=False)
        return Weighed(served, events, [], answers_anything=False)
    logged = replace(logged, refusals=events.refusals)
    named, telling = logged.named, telling_names(logged.server)
    # Most tests are too short to fill two cores.
    insiders = aside(lambda: find_insiders(logged, writes, named(*telling)))
    on_their_own = aside(
        lambda: [
            judge_tokens(logged, named(MAY_HOLD_TOKEN)),
            judge_endpoints(logged),
            judge_form_targets(logged, writes),
        ]
    )
    made_up = pl.concat(
        [
            judge_open_ended(logged, named(OPEN_ENDED), named_by_owner),
            judge_long_forms(logged, named(LONG_FORM)),
            judge_tabs(logged, named(TAB)),
            judge_second_paths(logged),
            judge_letter_case(logged, named(CAPITAL)),
        ]
    )
    seen = witnessed(logged, insiders.result(), made_up["row"])
    has_logins = bool(len(insiders.result().visitors) or seen["has_insiders"].any())
    courtesies = courtesy_pages(logged, seen)
    seen = with_evidence(seen, pl.concat([vouch_for(courtesies), vouch_by_toolbars(seen)]))
    files = named(*MAY_BE_NO_PAGE).lazy().filter(~logged.is_page | is_document).collect()
    no_pages = pl.concat([made_up["row"], files["row"]])
    stock, maintenance = _judge_sizes(logged, writes, seen, no_pages, referrers, has_logins)
    probes = named(PROBE).filter(is_probe)
    for period in maintenance:
        probes = probes.filter(~period.holds_every_request)
    alike = like_probes(logged, probes)
    doubts = pl.concat(
        [
            judge_shells(logged, seen[alike["row"]], probes, referrers),
            made_up,
            stock,
            *on_their_own.result(),
            judge_blank_refusals(logged, seen),
            judge_guesses(logged),
            judge_guessed_folders(logged, named(GUESSED_FOLDER)),
        ]
    )
    doubts = doubts.filter(~is_excused(courtesies)).unique("row", keep="first")
    served = _with_doubts(seen, doubts, logged.home)
    served = _with_doubts(served, judge_closed_areas(logged, served, has_logins), logged.home)
    served = with_company(logged, served, writes)
    served = _with_doubts(served, judge_strays(served, no_pages), logged.home)
    served = _with_doubts(served, judge_rarities(served, no_pages), logged.home)
    thin = pl.concat([judge_programs(served, logged.pages), judge_lone_sightings(logged, served)])
    thin = thin.filter(~is_among(courtesies["row"])).unique("row", keep="first")
    served = _with_doubts(served, thin, logged.home)
    served = _with_doubts(served, judge_removals(logged), logged.home)
    return Weighed(served, events, maintenance, answers_anything=not alike.is_empty())


def _with_doubts(served: pl.DataFrame, doubts: pl.DataFrame, home: str) -> pl.DataFrame:
    """Set this evidence, but not for the home page, nor where there is a doubt already."""
    if doubts.is_empty():
        return served
    at_home = [home + name for name in ("", *INDEX_FILES)]
    is_open = computed(served, ~is_doubted & ~url.is_in(at_home))
    return with_evidence(served, doubts.filter(is_open.gather(doubts["row"])))


def _judge_sizes(
    logged: Logged,
    writes: pl.DataFrame,
    seen: pl.DataFrame,
    no_pages: pl.Series,
    referrers: Callable[[], pl.Series],
    has_logins: bool,
) -> tuple[pl.DataFrame, list[Maintenance]]:
    """The evidence against the URLs that got a stock answer, and the times that all got one."""
    is_candidate = ~is_among(no_pages)
    pages = with_toolbars(seen.lazy().filter(is_candidate).with_columns(is_public=~is_doubted))
    doubts, periods = [], list[Maintenance]()
    for twins in find_twins(logged, pages):
        as_twin = Evidence.TWIN.of(len(twins.rows))
        if period := find_maintenance(twins, logged):
            rows = twins.with_spellings(twins.rows).filter(period.holds_every_request)
            doubts.append(found(rows, Evidence.MAINTENANCE.of()))
            periods += [] if any(map(period.overlaps, periods)) else [period]
        elif twins.are_the_home_page:
            doubts.append(unreferred(twins.with_spellings(twins.rows), referrers, as_twin))
        else:
            rows = twins.without_content() if twins.are_stock else twins.like_the_front_page()
            doubts.append(found(twins.with_spellings(rows), as_twin))
        doubts.append(found(twins.with_spellings(twins.below_one_of_them()), as_twin))
    for period in periods:
        pages = pages.filter(~period.holds_smallest_answer)
    closed = judge_password_forms(logged, writes, pages), _judge_bare(logged, pages, has_logins)
    if len(stock := pl.concat([*closed, *doubts])):
        stock = stock.join(past_an_error(seen, logged.home), "row", "anti", maintain_order="left")
    return stock, periods


def _judge_bare(logged: Logged, pages: pl.LazyFrame, has_logins: bool) -> pl.DataFrame:
    """The evidence against pages that refuse with a 200, and haven't just got a lighter design."""
    bare = judge_refusals_in_place(logged, pages)
    usual = usual_shrinking(pages, logged.home) if has_logins or len(bare) else None
    if usual:
        bare = bare.filter(~is_among(shrunk_no_more(pages, usual)))
    if not has_logins:
        return bare
    return pl.concat([bare, judge_shrinking(pages, logged.home, is_redesigned=bool(usual))])

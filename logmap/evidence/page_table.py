"""The table that a sitemap is made from: how each URL was answered, how often, and when."""

from collections.abc import Collection, Sequence
from enum import StrEnum, auto
from functools import partial

import polars as pl

from logmap.evidence.referrer_table import referrer_table
from logmap.evidence.write_table import leads_on, write_table
from logmap.logs.cells import drop_paths_of_agent
from logmap.logs.reader import Block
from logmap.logs.statuses import WITH_CONTENT
from logmap.pages.platforms import Platform, recognise
from logmap.traffic.agents import is_bot
from logmap.traffic.measures import EVIDENCE
from logmap.traffic.plan import Finding, Plan, Served, Table
from logmap.urls.normal_form import normalise_text
from logmap.urls.parts import url_of_row
from logmap.urls.queries import SORTING_NAMES, as_logged, classify_queries
from logmap.web.html import AGENT

PAGES = "pages"
_LEARNED = "The logs show new parameters that name pages"


class Answer(StrEnum):
    HIT = auto()
    LOGGED_IN_HIT = auto()
    BOT_HIT = auto()
    """Only under `no_bots`. It still shows that the page is there."""
    PARTIAL = auto()
    LOGGED_IN_PARTIAL = auto()
    OTHER_QUERY = auto()
    """Served, with a parameter that is neither kept nor tracking."""
    SORTED_LISTING = auto()
    MISSING = auto()
    MOVED = auto()
    DIVERTED = auto()
    """302, 303 or 307: how a site with cookie logins sends strangers to its login form."""
    FORBIDDEN = auto()
    CHALLENGED = auto()
    FAILED = auto()
    OTHER = auto()


ANSWER = pl.Enum([answer.value for answer in Answer])
SERVED = Answer.HIT, Answer.LOGGED_IN_HIT, Answer.BOT_HIT, Answer.PARTIAL, Answer.LOGGED_IN_PARTIAL
TURNED_AWAY = Answer.DIVERTED, Answer.FORBIDDEN


def answered(*answers: Answer) -> pl.Expr:
    return pl.col("answer").is_in([answer.value for answer in answers])


def platforms_in(rows: pl.DataFrame) -> tuple[Platform, ...]:
    """The platforms that the served rows show."""
    served = rows.lazy().filter(answered(*SERVED, Answer.OTHER_QUERY)).select(url_of_row)
    return recognise(served.collect().to_series())


def page_plan(
    keep_query: Sequence[str] = (), no_bots: bool = False, learned: Sequence[str] = ()
) -> Plan:
    """What a build counts. It keeps the values of the owner's parameters, and of the `learned`."""
    keep = tuple(map(normalise_text, (*keep_query, *learned)))
    context = ("host", "scheme", "method", "status", "user", "query")
    table = Table(
        PAGES,
        subject="path",
        context=(*context, "agent") if no_bots else context,
        classify=partial(_classify, keep=keep),
        prepare=_drop_own_requests,
        measures=("first", "last", *EVIDENCE),
        keys=("host", "scheme", "ignores_case", "answer", "query", "parameter"),
        will_be_sorted=True,
    )
    return Plan(
        tables=(table, write_table(table), referrer_table(keep)),
        query_values=as_logged((*keep_query, *learned, *SORTING_NAMES)),
        served=Served(PAGES, answered(*SERVED)),
        recipe={"keep_query": sorted(set(keep_query)), "no_bots": no_bots},
        findings={
            "evidence": Finding(2, "This release keeps more evidence of each page"),
            **({"parameters": Finding(learned, _LEARNED)} if learned else {}),
        },
    )


def _drop_own_requests(block: Block) -> None:
    """Take the path from logmap's own requests, so that they are neither hits nor witnesses."""
    drop_paths_of_agent(block, f"{AGENT}/".encode())


def with_kept_queries(rows: pl.DataFrame, keep_query: Collection[str]) -> pl.DataFrame:
    """The rows as if only these parameters had been kept. An earlier count may have kept more."""
    places = rows["query"].is_not_null().arg_true()
    if places.is_empty():
        return rows
    some, keep = rows[places], tuple(map(normalise_text, keep_query))
    now = classify_queries(some["query"], keep, bool(some["ignores_case"].any()))
    if not now["removed"].any():
        return rows
    answer, other = pl.col("answer"), pl.lit(now["parameters"])
    is_served = answer.is_in([each.value for each in (*SERVED, Answer.OTHER_QUERY)])
    changed = pl.when(is_served).then(pl.lit(Answer.OTHER_QUERY.value, ANSWER))
    names = pl.concat_str(other, "parameter", separator="&", ignore_nulls=True)
    some = some.with_columns(
        query=now["kept"],
        answer=pl.when(other.is_null()).then(answer).otherwise(changed).fill_null(Answer.OTHER),
        parameter=pl.when(is_served).then(names.replace("", None).cast(pl.Categorical)),
    )
    return pl.concat([rows.filter(pl.col("query").is_null()), some])


def _classify(requests: pl.DataFrame, keep: tuple[str, ...]) -> pl.DataFrame:
    status, logged_in = pl.col("status"), pl.col("user").is_not_null()
    ignores_case = bool(requests["ignores_case"].any())
    served = status.is_in(WITH_CONTENT)
    by_bot = is_bot(pl.col("agent")) if "agent" in requests.columns else pl.lit(False)
    cases = (
        (pl.col("method").fill_null("GET") != "GET", Answer.OTHER),
        (served & pl.col("sorts_listing"), Answer.SORTED_LISTING),
        (served & pl.col("parameter").is_not_null(), Answer.OTHER_QUERY),
        (served & logged_in & ((status == 206) | by_bot), Answer.LOGGED_IN_PARTIAL),
        (served & logged_in, Answer.LOGGED_IN_HIT),
        (served & by_bot, Answer.BOT_HIT),
        (status == 206, Answer.PARTIAL),
        (served, Answer.HIT),
        # Only a request for exactly this URL counts against it.
        (pl.col("removed"), Answer.OTHER),
        # With 300, Apache's mod_speling offers similar names for a file that it lacks.
        (status.is_in([300, 404, 410]), Answer.MISSING),
        (status.is_in([301, 308]), Answer.MOVED),
        (status.is_in([302, 303, 307]), Answer.DIVERTED),
        (status.is_in([403, 451]), Answer.FORBIDDEN),
        (status >= 500, Answer.FAILED),
        (status == 401, Answer.CHALLENGED),
    )
    answer = pl.coalesce(
        *(pl.when(case).then(pl.lit(answer.value, ANSWER)) for case, answer in cases),
        pl.lit(Answer.OTHER.value, ANSWER),
    )
    return (
        requests.hstack(classify_queries(requests["query"], keep, ignores_case))
        .with_columns(answer=answer)
        .select(
            pl.col("host", "scheme").cast(pl.Categorical),
            "ignores_case",
            "answer",
            leads_on=leads_on,
            query="kept",
            parameter=pl.when(answer=Answer.OTHER_QUERY.value)
            .then("parameters")
            .cast(pl.Categorical),
        )
    )

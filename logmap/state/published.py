"""What differs from the sitemap that was last published, and what IndexNow is yet to hear."""

import polars as pl

from logmap.state.site_state import SiteState
from logmap.urls.site import Site

PUBLISHED, QUEUE = "published", "queue"


def changes(before: pl.DataFrame | None, after: pl.DataFrame) -> pl.DataFrame:
    """Each `url` and its `change`, added, changed or removed, between two sets of dated URLs."""
    if before is None:
        return after.select("url", change=pl.lit("added"))
    before, after = _without_common_rows(before, after)
    both = (
        before.lazy()
        .with_columns(was=True)
        .join(
            after.lazy().with_columns(now=True), on="url", how="full", coalesce=True, suffix="_now"
        )
    )
    is_new_date = pl.col("lastmod_now").is_not_null() & pl.col("lastmod_now").ne_missing(
        pl.col("lastmod")
    )
    change = pl.coalesce(
        pl.when(pl.col("was").is_null()).then(pl.lit("added")),
        pl.when(pl.col("now").is_null()).then(pl.lit("removed")),
        pl.when(is_new_date).then(pl.lit("changed")),
    )
    return both.select("url", change=change).drop_nulls("change").sort("url").collect()


def _without_common_rows(*sides: pl.DataFrame) -> list[pl.DataFrame]:
    """Each side less the rows that the other has too. Merging in order is faster than a join."""
    if not all(rows["url"].is_sorted() for rows in sides):
        return list(sides)
    before, after = (
        it.lazy().select("url", "lastmod", side=place) for place, it in enumerate(sides)
    )
    url, lastmod, side = map(pl.col, ("url", "lastmod", "side"))
    repeats = (url == url.shift()) & lastmod.eq_missing(lastmod.shift()) & (side != side.shift())
    repeats = repeats.fill_null(False)
    is_alone = ~(repeats | repeats.shift(-1, fill_value=False))
    rows = before.merge_sorted(after, "url").filter(is_alone).collect()
    return [rows.filter(side=place).drop("side") for place in (0, 1)]


def queue_of(state: SiteState, site: Site) -> pl.DataFrame:
    """The site's URLs that are still to be sent. Someone may have written them in by hand."""
    empty, stored = pl.DataFrame(schema={"url": pl.String, "change": pl.String}), state.read(QUEUE)
    queue = empty if stored is None else pl.concat([empty, stored], how="diagonal")
    return queue.filter(pl.col("url").str.starts_with(str(site)))


def queued(queue: pl.DataFrame, changed: pl.DataFrame, is_adding: bool) -> pl.DataFrame:
    """The queue with the changes, less the pages that went before they were ever announced."""
    unannounced = queue.filter(change="added").join(changed.filter(change="removed"), on="url")
    both = pl.concat([queue, changed]) if is_adding else queue
    kept = both.filter(~pl.col("url").is_in(unannounced["url"].implode()))
    return kept.unique("url", keep="first", maintain_order=True)

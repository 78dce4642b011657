"""Find pages behind a password of their own. Its form is posted to the page's own address.

So are comments and orders, but those pages have content before the form is sent.
"""

import polars as pl

from logmap.evidence.logged import (
    NOTHING_FOUND,
    Logged,
    found,
    largest,
    shape,
    size,
    url,
    visitors_among,
)
from logmap.evidence.sizes import WIDE_BAND, count_near
from logmap.pages import vocabulary as words
from logmap.pages.evidence import Evidence, is_doubted
from logmap.series import with_computed

SAME = 0.005
"""One form's size varies by this share, since it stands below each page's title."""
MAX_POSTED_PAGES = 10_000
"""A site that has more takes comments or orders on every page."""
MIN_SIBLINGS = 5
MAX_SHARE_OF_SIBLINGS_SIZE = 0.9
MAX_TIMES_THE_TEXT = 1.5

_has_changed = largest > size * (1 + 4 * SAME)
_most_of_a_form = size.quantile(0.9, "higher") * (1 + WIDE_BAND)
"""A site's largest pages hold more than a form. A login box in the template posts to them too."""
_OTHER_FORM = f"(?i)(^|[^a-z]){words.any_of(words.PUBLIC_FORMS, words.LOGINS)}"


def judge_password_forms(logged: Logged, writes: pl.DataFrame, pages: pl.LazyFrame) -> pl.DataFrame:
    """The evidence against those of the `witnessed` pages that have a password form's size."""
    posts = logged.others.filter(pl.col("path").is_in(writes["path"].implode()))
    posts = posts.filter(visitors_among(writes["visitor"].unique()) > 0, url != logged.home)
    posted = posts.select(url.unique()).filter(~url.str.contains(_OTHER_FORM))["url"]
    if not 0 < len(posted) <= MAX_POSTED_PAGES:
        return NOTHING_FOUND
    pages = pages.select("row", url, size, largest, "evidence", "has_insiders")
    rows = pages.drop_nulls("size").collect()
    posted = pl.concat([posted, _smallest_of_scripts(rows, posted)])
    rows = with_computed(rows, is_posted=url.is_in(posted.implode()))
    own = rows.filter("is_posted")
    opened = own.filter(largest > size * (1 + WIDE_BAND))
    if own.filter(_has_changed).is_empty():
        return NOTHING_FOUND
    forms = pl.concat([_shared(own, rows["size"]), _far_smaller(opened, rows)["size"]])
    forms = forms.filter(forms <= rows.select(_most_of_a_form).item())
    has_the_form = count_near(forms, size, SAME) + count_near(forms, largest, SAME) > 0
    return found(own.filter(has_the_form), Evidence.PASSWORD.of())


def _smallest_of_scripts(rows: pl.DataFrame, posted: pl.Series) -> pl.Series:
    """The URL that a form may belong to, for each script that is `posted` to without its query."""
    grown = rows.lazy().filter("has_insiders", largest > size * (1 + WIDE_BAND))
    opened = grown.filter(url.str.contains("?", literal=True)).select(url, size).collect()
    script = url.str.extract(r"^([^?]*)\?")
    opened = opened.filter(script.is_in(posted.implode())).sort(size, url)
    return opened.filter(script.is_first_distinct())["url"]


def _shared(own: pl.DataFrame, all_sizes: pl.Series) -> pl.Series:
    """The sizes that several pages with a form have had, and hardly any other page."""
    changed = own.filter(_has_changed)
    # A short text behind the form is smaller than the form. Far larger answers lack compression.
    larger = changed.filter(largest < MAX_TIMES_THE_TEXT * size)["largest"].alias("size")
    posted = pl.concat([own["size"], larger])
    alike = count_near(posted, size, SAME)
    return (
        pl.concat([changed["size"], larger])
        .to_frame()
        .filter(
            alike > 1,
            2 * alike > count_near(posted, size, WIDE_BAND),
            2 * alike > count_near(all_sizes, size, SAME),
        )
        .to_series()
    )


def _far_smaller(opened: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Those that are far smaller than any of their siblings that have no form."""
    opened = opened.filter(size <= rows["size"].median())
    if opened.is_empty():
        return opened
    siblings = rows.lazy().filter(~pl.col("is_posted"), ~is_doubted).group_by(shape)
    floors = siblings.agg(floor=size.min(), count=pl.len()).filter(pl.col("count") >= MIN_SIBLINGS)
    smaller = opened.with_columns(shape).join(floors.collect(), "shape")
    return smaller.filter(size < MAX_SHARE_OF_SIBLINGS_SIZE * pl.col("floor")).select(
        opened.columns
    )

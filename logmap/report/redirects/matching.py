"""Match dead URLs with live pages, by ever weaker likenesses. In doubt there is no match."""

import polars as pl

from logmap.pages import vocabulary as words

MIN_MOVED_TOGETHER = 3
MAX_NAMESAKES = 50
"""A name or a word that more live pages have is not searched for."""
MAX_CANDIDATES = 8
MATCHED_AT_ONCE = 5000
MIN_LIKENESS, MIN_LIKENESS_OF_SUCCESSOR, MIN_LEAD = 0.8, 0.6, 0.1
MIN_TELLING_SIZE = 1000
OVERLAP = 6 * 3_600_000_000
"""For how many microseconds an old and a new URL may both be served during a move."""

path, stem, slug, folder = map(pl.col, ("path", "stem", "slug", "folder"))
new_stem, new_slug, new_folder = map(pl.col, ("stem_new", "slug_new", "folder_new"))

_was_served = pl.col("last_served").is_not_null()
_is_successor = (pl.col("first_served_new") > pl.col("last_served") - OVERLAP).fill_null(False)
_is_no_sibling = _is_successor | ~_was_served
"""Two pages that were served side by side are not one page."""
_has_words = slug.str.contains("[a-z].*-.*[a-z]|%")


def best_matches(dead: pl.DataFrame, live: pl.DataFrame) -> pl.DataFrame:
    """Return the dead `path`s that have a `target`, with the `reason`."""
    dead = _in_parts(dead).filter(slug != "")
    # Of one page's spellings, the one that is public and busiest stands for all.
    live = _in_parts(live).sort("is_public", "hits", "path", descending=[True, True, False])
    live = live.unique("stem", keep="first").select(pl.all().name.suffix("_new"))
    steps = {
        "another spelling": _respelled,
        "its folder has moved": _in_moved_folder,
        "the same name": _namesakes,
        "the same number": _same_number,
        "a like name": _like_named,
        "the same size, and new since": _same_size,
    }
    found = []
    for reason, step in steps.items():
        pairs = step(dead, live).filter(path.is_unique())
        found.append(pairs.select(path, target="path_new", reason=pl.lit(reason)))
        dead = dead.join(pairs, "path", "anti")
    return pl.concat(found)


def _in_parts(urls: pl.DataFrame) -> pl.DataFrame:
    """Add the `stem`, which all spellings of a URL share, and that cut into `folder` and `slug`."""
    bare = (
        path.str.to_lowercase()
        .str.replace(r"([.,:!)'*]|%20|%22|%5d|%c2%a0|%e2%80%8b)+$", "")
        .str.replace(rf"(/(index|default))?{words.PAGE_EXTENSION}/?$|/$", "")
        .str.replace_all(r"([-_+]|%20)+", "-")
    )
    parts = {"folder": stem.str.replace("[^/]*$", ""), "slug": stem.str.extract("([^/]*)$")}
    return urls.with_columns(stem=bare).with_columns(**parts)


def _sharing(
    dead: pl.DataFrame, live: pl.DataFrame, key: pl.Expr, new_key: pl.Expr
) -> pl.DataFrame:
    """Pair the URLs that have the same key, unless many live pages have it."""
    rare = live.with_columns(key=new_key).filter(pl.len().over("key") <= MAX_NAMESAKES)
    return dead.with_columns(key=key).join(rare, "key")


def _respelled(dead: pl.DataFrame, live: pl.DataFrame) -> pl.DataFrame:
    return _sharing(dead, live, stem, new_stem)


def _in_moved_folder(dead: pl.DataFrame, live: pl.DataFrame) -> pl.DataFrame:
    """Pair namesakes whose folders differ as those of most of their neighbours do."""
    dead = dead.with_columns(neighbours=pl.len().over(folder))
    pairs = _sharing(dead, live, slug, new_slug)
    # Two folders of numbered pages have namesakes by chance.
    is_emptied = ~folder.is_in(live["folder_new"].implode())
    is_telling = _is_successor | ~_was_served & (slug.str.contains("[a-z]") | is_emptied)
    support = pl.col("support")
    moved = pairs.filter(is_telling).with_columns(support=pl.len().over(folder, new_folder))
    moved = moved.filter(support >= MIN_MOVED_TOGETHER, support * 2 > pl.col("neighbours"))
    return moved.filter(support == support.max().over(path))


def _namesakes(dead: pl.DataFrame, live: pl.DataFrame) -> pl.DataFrame:
    """Pair URLs with the same last segment. Of several, that with most folders in common wins."""
    old, new = (it.str.extract_all("[^/]+") for it in (folder, new_folder))
    common, score = old.list.set_intersection(new).list.len(), pl.col("score")
    pairs = _sharing(dead, live, slug, new_slug).with_columns(score=common + _is_successor)
    # A short name needs more: `/kettle/reviews` is not `/toaster/reviews`.
    is_nested = common == pl.min_horizontal(old.list.len(), new.list.len())
    is_near = is_nested | new_folder.str.starts_with(folder.str.strip_suffix("/"))
    is_alone = pl.len().over(path) == 1
    is_telling = (
        (slug.str.count_matches("-") >= 2)
        | _has_words & (is_near | is_alone & _is_no_sibling)
        | pl.col("is_vouched") & (is_alone & _is_successor | is_near & _is_no_sibling)
    )
    return pairs.filter(
        score == score.max().over(path), slug.str.contains("[a-z]{3}|%"), is_telling
    )


def _same_number(dead: pl.DataFrame, live: pl.DataFrame) -> pl.DataFrame:
    """Pair URLs of one section that hold the same id. A year or a date is none."""
    number, new_number = (
        it.str.replace_all(r"\b(19|20)\d\d(\d{4})?\b", "").str.extract(r"[/-](\d{4,})(?:[/-]|$)")
        for it in (stem, new_stem)
    )
    section, new_section = (it.str.extract("^/[^/]*/", 0) for it in (stem, new_stem))
    pairs = _sharing(dead, live, number, new_number).filter(path.is_unique())
    return pairs.filter(_is_no_sibling, (section == new_section) | _is_successor)


def _like_named(dead: pl.DataFrame, live: pl.DataFrame) -> pl.DataFrame:
    """Pair URLs whose last segments are much alike: mistyped, cut short or reworded."""
    dead = dead.filter(slug.str.len_bytes() >= 6).with_columns(grams=_trigrams(slug))
    candidates = _most_clued(dead, live)
    live = live.join(candidates, "path_new", "semi").with_columns(grams_new=_trigrams(new_slug))
    old, new, likeness = pl.col("grams"), pl.col("grams_new"), pl.col("likeness")
    dice = 2 * old.list.set_intersection(new).list.len() / (old.list.len() + new.list.len())
    pairs = candidates.join(dead, "path").join(live, "path_new").filter(_is_no_sibling)
    pairs = pairs.with_columns(likeness=dice + MIN_LEAD * (folder == new_folder))
    leaders = pairs.filter(likeness > likeness.max().over(path) - MIN_LEAD).filter(path.is_unique())

    old_words, new_words = slug.str.split("-"), new_slug.str.split("-")
    shared = old_words.list.set_intersection(new_words).list.len()
    has_all_words = shared == pl.min_horizontal(old_words.list.len(), new_words.list.len())
    is_reworded = (shared >= 3) | (shared == 2) & has_all_words & (folder == new_folder)
    is_cut_short = new_stem.str.starts_with(stem) & (slug.str.len_bytes() >= 12)
    has_same_numbers = slug.str.extract_all(r"\d+") == new_slug.str.extract_all(r"\d+")
    has_one_number = ~slug.str.contains(r"\d") | ~new_slug.str.contains(r"\d")
    longer_by = slug.str.len_bytes().cast(pl.Int64) - new_slug.str.len_bytes()
    is_mistyped = (
        (folder == new_folder) & (longer_by.abs() <= 1) & (likeness >= MIN_LIKENESS - 0.05)
    )
    return leaders.filter(
        pl.when(_is_successor)
        .then(is_reworded & (likeness >= MIN_LIKENESS_OF_SUCCESSOR) | (likeness >= MIN_LIKENESS))
        .otherwise(is_cut_short | is_mistyped | is_reworded & (likeness >= MIN_LIKENESS)),
        has_same_numbers | has_one_number & (_is_successor | is_cut_short),
    )


def _most_clued(dead: pl.DataFrame, live: pl.DataFrame) -> pl.DataFrame:
    """Pair each dead URL with the few pages that share the most and the rarest of its clues."""
    clues = live.select(place=pl.int_range(pl.len()), key=_clues(new_slug)).explode("key")
    rare = clues.with_columns(weight=1 / pl.len().over("key"))
    rare = rare.filter(pl.col("weight") * MAX_NAMESAKES >= 1)
    found = []
    for start in range(0, len(dead) + 1, MATCHED_AT_ONCE):
        some = dead.slice(start, MATCHED_AT_ONCE).select(path, key=_clues(slug)).explode("key")
        sums = some.join(rare, "key").group_by(path, "place").agg(pl.sum("weight").round(6))
        best = pl.col("place").top_k_by(["weight", "place"], MAX_CANDIDATES)
        found.append(sums.group_by(path).agg(best).explode("place"))
    pairs = pl.concat(found)
    return pairs.select(path, live["path_new"].gather(pairs["place"]))


def _clues(name: pl.Expr) -> pl.Expr:
    """A name's words and its two ends, one of which a slip leaves whole."""
    ends = "^" + name.str.head(4), name.str.tail(4) + "$", "^" + name.str.head(10)
    return pl.concat_list(name.str.split("-"), *ends, name.str.tail(10) + "$").list.unique()


def _trigrams(name: pl.Expr) -> pl.Expr:
    padded = "--" + name + "--"
    return pl.concat_list(
        padded.str.slice(at).str.extract_all("...") for at in range(3)
    ).list.unique()


def _same_size(dead: pl.DataFrame, live: pl.DataFrame) -> pl.DataFrame:
    """Pair a page with the only other of exactly its size, if that appeared as it vanished."""
    sized = dead.filter(pl.col("size") >= MIN_TELLING_SIZE, pl.col("size").is_unique())
    pairs = _sharing(sized, live, pl.col("size"), pl.col("size_new")).filter(path.is_unique())
    return pairs.filter(_is_successor)

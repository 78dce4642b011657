"""Find the docroot's files that lie in a folder which the server guards."""

import polars as pl

from logmap.pages.evidence import FOR_INSIDERS, Evidence, shows
from logmap.urls.site import Site

MIN_CLOSED_PAGES = 2
MIN_SHARE_CLOSED = 0.7
"""Of a folder's served pages."""


def is_in_closed_folder(site: Site) -> pl.Expr:
    """Whether no stranger was served a file, in or below a folder that refuses them."""
    path, served, is_closed = pl.col("path"), pl.col("served"), shows(*FOR_INSIDERS)
    folder, closed = path.str.extract("^[^?]*/", 0), is_closed.sum()
    refuses = ((pl.col("denials") > 0) | shows(Evidence.CLOSED_AREA)).any()
    is_shut = refuses & (closed >= MIN_CLOSED_PAGES) & (closed >= MIN_SHARE_CLOSED * served.sum())
    folders = folder.filter(is_shut.over(folder) & (folder != site.path)).unique()
    # No path has a newline, so one before each text anchors the search.
    is_inside = ("\n" + path).str.contains_any(("\n" + folders).implode())
    return pl.col("static_file") & (~served | is_closed) & is_inside

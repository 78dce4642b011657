"""A bot that someone sends to a page is no crawler, since no public link need lead there."""

import polars as pl
import pytest

from logmap.traffic.agents import is_bot, is_crawler

SENT = (
    "Mozilla/5.0 (X11; Linux x86_64) Chrome/49.0.2623.75 Safari/537.36 Google Favicon",
    "Mozilla/5.0 (compatible; Google-Site-Verification/1.0)",
    "Mozilla/5.0 (compatible; GoogleDocs; apps-spreadsheets; +http://docs.google.com)",
    "DuckAssistBot/1.2; (+http://duckduckgo.com/duckassistbot.html)",
    "ia_archiver (+http://www.alexa.com/site/help/webmasters; crawler@alexa.com)",
    "WPMU DEV Broken Link Checker Spider",
    "ArchiveBox/0.7.2",
)
CRAWLERS = (
    "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
    "Mozilla/5.0 (compatible; AhrefsBot/7.0; +http://ahrefs.com/robot/)",
    "Mozilla/5.0 (compatible; archive.org_bot +http://www.archive.org/details/archive.org_bot)",
)


@pytest.mark.parametrize("agent", SENT + CRAWLERS)
def test_only_a_bot_that_follows_links_is_a_crawler(agent):
    kinds = pl.select(bot=is_bot(pl.lit(agent)), crawler=is_crawler(pl.lit(agent)))
    assert kinds.row(0) == (True, agent in CRAWLERS)

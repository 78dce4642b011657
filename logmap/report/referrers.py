"""Hide the referrers that are IP addresses, since one may be a visitor's own machine."""

import polars as pl

from logmap.series import fix_matching
from logmap.traffic.networks import ANY_ADDRESS, networks

_ADDRESS = r"([0-9]+(\.[0-9]+){3}|\[[^/\]]*\])"
_AT_ADDRESS = rf"^((?:[^/]*//)?){_ADDRESS}(?<rest>[:/?]|$)"


def masked_hosts(hosts: pl.Series) -> pl.Series:
    """Return the hosts, with its network in place of each address."""
    return fix_matching(hosts, f"^{_ADDRESS}$", lambda some: networks(some.str.strip_chars("[]")))


def mask_referrers(rows: pl.DataFrame) -> pl.DataFrame:
    """Mask a table's `referring_host` or `referrer`. In a URL, a network would read as a path."""
    if "referring_host" in rows.columns:
        return rows.with_columns(masked_hosts(rows["referring_host"]))
    if "referrer" in rows.columns:
        masked = f"${{1}}{ANY_ADDRESS}${{rest}}"
        urls = fix_matching(
            rows["referrer"], _AT_ADDRESS, lambda some: some.str.replace(_AT_ADDRESS, masked)
        )
        return rows.with_columns(urls)
    return rows

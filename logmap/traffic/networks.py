"""Mask the addresses of clients."""

import polars as pl

_THREE_NUMBERS = r"(?:[0-9]{1,3}\.){3}"
_IPV4 = rf"^({_THREE_NUMBERS})(?:[0-9]{{0,3}}|x+|\*)$"
"""Some hosters mask the last number."""
_IPV6 = r"^[0-9a-f]{0,4}(:[0-9a-f]{0,4}){2,7}(%.*)?$"
# Providers spell addresses into the labels further left.
_DOMAIN = r"\.((?:[a-z0-9-]+\.(?:ac|co|com|edu|gov|ne|net|or|org)\.[a-z]{2})|[a-z0-9-]+\.[a-z]+)$"

UNKNOWN = "(other)"
ANY_ADDRESS = "(address)"


def mask_address(host: pl.Expr, mask: str = ANY_ADDRESS) -> pl.Expr:
    """Replace a host that is an IP address, since it may be a forwarded client's."""
    return host.str.replace(r"^([\d.]+|.*:.*)$", mask)


def networks(clients: pl.Series) -> pl.Series:
    """Return each client's network: a /24 for IPv4, a /48 for IPv6, the domain for a host name.

    An IPv4 address may lack its last number, and is then quicker to mask.
    """
    masked, others = clients + "0/24", (~clients.str.contains(f"^{_THREE_NUMBERS}$")).arg_true()
    if not len(others):
        return masked
    client = pl.first().str.strip_prefix("::ffff:").str.to_lowercase()
    groups = client.str.replace("::.*", "").str.split(":").list.head(3).list.join(":")
    rest = pl.coalesce(
        client.str.extract(_IPV4) + "0/24",
        pl.when(client.str.starts_with("2002:")).then(pl.lit("2002::/16")),  # 6to4 holds an IPv4.
        pl.when(client.str.contains(_IPV6)).then(groups + "::/48"),
        "*." + client.str.extract(_DOMAIN),
        pl.lit(UNKNOWN),
    )
    return masked.scatter(others, clients.gather(others).to_frame().select(rest).to_series())

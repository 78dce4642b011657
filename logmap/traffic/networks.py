"""Mask the addresses of clients, and tell a CDN's."""

import polars as pl

_THREE_NUMBERS = r"(?:[0-9]{1,3}\.){3}"
_IPV4 = rf"^({_THREE_NUMBERS})(?:[0-9]{{0,3}}|x+|\*)$"
"""Some hosters mask the last number."""
_IPV6 = r"^[0-9a-f]{0,4}(:[0-9a-f]{0,4}){2,7}(%.*)?$"
# Providers spell addresses into the labels further left.
_DOMAIN = r"\.((?:[a-z0-9-]+\.(?:ac|co|com|edu|gov|ne|net|or|org)\.[a-z]{2})|[a-z0-9-]+\.[a-z]+)$"
_CLOUDFLARE = r"""(?x)^(
    162\.15[89]\. | 172\.(6[4-9]|7[01])\. | 104\.(1[6-9]|2[0-7])\. | 108\.162\.(19[2-9]|2\d\d)\.
    | 141\.101\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\. | 173\.245\.(4[89]|5\d|6[0-3])\.
    | 188\.114\.(9[6-9]|10\d|11[01])\. | 198\.41\.(12[89]|1[3-9]\d|2\d\d)\.
    | 2400:cb00: | 2606:4700: | 2a06:98c[0-7]:
)"""

UNKNOWN = "(other)"
ANY_ADDRESS = "(address)"


def mask_address(host: pl.Expr, mask: str = ANY_ADDRESS) -> pl.Expr:
    """Replace a host that is an IP address, since it may be a forwarded client's."""
    return host.str.replace(r"^([\d.]+|.*:.*)$", mask)


def is_cloudflare(client: pl.Expr) -> pl.Expr:
    """Whether an address or a network is Cloudflare's, and so stands for ever-changing visitors."""
    return client.str.contains(_CLOUDFLARE).fill_null(False)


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

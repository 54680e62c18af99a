"""Which proxy, if any, the environment names for a daemon."""

import ipaddress
import socket
import urllib.request
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit


def is_this_machine(host: str) -> bool:
    """By its spelling alone. The unspecified address, which a daemon may log, counts."""
    name = host.lower().removesuffix(".")
    if name == "localhost" or name.endswith(".localhost"):
        return True
    with suppress(OSError):
        name = socket.inet_ntoa(socket.inet_aton(name))  # Spells out 127.1 and the like.
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def proxy_for(daemon: SplitResult) -> SplitResult | None:
    """Never one for this machine: it would reach its own loopback, and see the token."""
    if is_this_machine(daemon.hostname or ""):
        return None
    proxies = urllib.request.getproxies()
    url = proxies.get(daemon.scheme) or proxies.get("all")
    if not url or urllib.request.proxy_bypass(daemon.netloc.rpartition("@")[2]):
        return None
    proxy = urlsplit(url if "://" in url else f"http://{url}")
    if proxy.scheme != "http":
        raise ValueError(
            f"the environment names a {proxy.scheme}:// proxy, and only http:// ones are supported;"
            f" to go without it, add {daemon.hostname} to no_proxy"
        )
    return proxy

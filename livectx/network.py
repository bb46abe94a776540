"""Certificates, proxies and kinds of address: shared by API calls, model calls and downloads."""

import ipaddress
import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from livectx.errors import UsageError

_PRIVATE_ENDINGS = (
    ".localhost",
    ".local",
    ".internal",
    ".intranet",
    ".corp",
    ".lan",
    ".home",
    ".home.arpa",
)


def ssl_context(ca_file: str = "") -> ssl.SSLContext:
    """Trusts the system's certificates and, besides them, those in `ca_file` (PEM or DER)."""
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca_file:
        try:
            data = Path(ca_file).expanduser().read_bytes()
            context.load_verify_locations(
                cadata=data.decode("ascii", "ignore") if b"-----BEGIN" in data else data
            )
        except (OSError, ValueError) as error:
            why = (
                "it holds no certificate"
                if isinstance(error, ValueError | ssl.SSLError)
                else error.strerror
            )
            raise UsageError(
                f"The CA file {ca_file} cannot be used: {why}. Choose another in Settings."
            ) from None
    return context


def proxy_for(url: str) -> str | None:
    """The proxy that the environment or the system sets for this URL. Loopback never has one."""
    parts = urlsplit(url)
    if is_loopback(parts.hostname or ""):
        return None
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if (
        not proxy
        or proxy_bypass(parts.netloc.rpartition("@")[2])
        or _in_excepted_range(parts.hostname, proxies)
    ):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    return proxy.replace("socks://", "socks5://", 1)  # as GNOME writes it


def _in_excepted_range(host: str | None, proxies: dict[str, str]) -> bool:
    """NO_PROXY may hold ranges such as 10.0.0.0/8, which the standard library passes over."""
    address = _address(host or "")
    for entry in proxies.get("no", "").split(","):
        try:
            if address and address in ipaddress.ip_network(entry.strip(), strict=False):
                return True
        except ValueError:
            continue
    return False


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        try:  # 127.1 and 2130706433 are addresses too
            return ipaddress.IPv4Address(socket.inet_aton(host))
        except (OSError, ValueError):
            return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(host: str) -> bool:
    """Whether a connection to this host stays on this machine."""
    address = _address(host)
    return is_loopback_only(host) or bool(address and address.is_unspecified)


def is_loopback_only(host: str) -> bool:
    """Whether a server that listens on this host is out of other machines' reach."""
    address = _address(host)
    if address:
        return address.is_loopback
    return f".{host}".lower().rstrip(".").endswith(".localhost")


def is_private(host: str) -> bool | None:
    """Whether the host is off the public internet; None if unknown. May block on DNS."""
    address = _address(host)
    if address:
        return not address.is_global
    name = host.lower().rstrip(".")
    if "." not in name or name.endswith(_PRIVATE_ENDINGS):
        return True
    try:
        return any(is_private(str(found[4][0])) for found in socket.getaddrinfo(name, None))
    except (OSError, UnicodeError):
        return None

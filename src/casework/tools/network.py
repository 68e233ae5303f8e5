"""HTTP requests that go only where the admin allows, also after a redirect or a changed DNS answer."""

import asyncio
import functools
import ipaddress
import socket
import ssl
from base64 import b64encode
from collections.abc import Mapping
from typing import NamedTuple

import httpx2

from casework.core.model import limits
from casework.core.model.tool_failure import ToolFailed
from casework.core.runtime.project.project_file import NAME, HttpSettings

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_CONNECT_SECONDS = 10


class Answer(NamedTuple):
    url: httpx2.URL
    status: int
    headers: httpx2.Headers
    content: bytes
    charset: str | None


async def fetch(
    allowed: HttpSettings,
    method: str,
    url: httpx2.URL,
    headers: Mapping[str, str],
    content: bytes | None,
    connection: httpx2.AsyncClient | None = None,
) -> Answer:
    """Send a request and follow its redirects. Those to the host of `connection` go through that client."""
    for _ in range(limits.REDIRECTS + 1):
        if connection is not None and (url.scheme, url.netloc) == (
            connection.base_url.scheme,
            connection.base_url.netloc,
        ):
            answer = await _exchange_through(connection, method, url, headers, content)
        else:
            answer = await _exchange(allowed, method, url, headers, content)
        if answer.status not in (301, 302, 303, 307, 308) or "location" not in answer.headers:
            return answer
        try:
            following = url.join(answer.headers["location"])
        except (httpx2.InvalidURL, ValueError):
            raise ToolFailed(
                f"{url.host} redirects to something that is no address. Check the URL."
            ) from None
        if (url.scheme, following.scheme) == ("https", "http"):
            raise ToolFailed(
                f"{url.host} redirects from https to http, which is not followed. Check the URL."
            )
        if answer.status == 303 or (answer.status < 303 and method == "POST"):
            method, content = "GET", None
        if (following.host, following.port) != (url.host, url.port):  # Any header may hold a secret.
            headers = {name: value for name, value in headers.items() if name in ("accept", "content-type")}
        url = following
    raise ToolFailed(f"{url.host} redirects more than {limits.REDIRECTS} times. Use the final address.")


async def _exchange(
    allowed: HttpSettings, method: str, url: httpx2.URL, headers: Mapping[str, str], content: bytes | None
) -> Answer:
    addresses = await addresses_of(allowed, url)
    named = {"user-agent": "Casework", **headers, "host": url.netloc.decode(), "accept-encoding": "identity"}
    if url.userinfo:
        named["authorization"] = f"Basic {b64encode(f'{url.username}:{url.password}'.encode()).decode()}"
    verify = await asyncio.to_thread(certificates) if url.scheme == "https" else False
    # A client of its own, so that no cookie or connection passes from one step to another. No proxy,
    # since that would look the name up again.
    async with httpx2.AsyncHTTPTransport(verify=verify, trust_env=False) as transport:
        for address in addresses:
            request = httpx2.Request(
                method,
                url.copy_with(host=str(address)),
                headers=named,
                content=content,
                extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECT_SECONDS}},
            )
            try:
                response = await transport.handle_async_request(request)
                body = await _read(url, response)
                return Answer(url, response.status_code, response.headers, body, response.charset_encoding)
            except httpx2.HTTPError as error:
                failure = error
                if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
                    break
    raise ToolFailed(f"{url.host} did not answer: {str(failure) or type(failure).__name__}.", 0)


async def _exchange_through(
    client: httpx2.AsyncClient,
    method: str,
    url: httpx2.URL,
    headers: Mapping[str, str],
    content: bytes | None,
) -> Answer:
    named = {"user-agent": "Casework", **headers, "accept-encoding": "identity"}
    request = httpx2.Request(
        method, url, headers=named, content=content, extensions={"timeout": {"connect": _CONNECT_SECONDS}}
    )
    try:
        response = await client.send(request, stream=True)
        body = await _read(url, response)
    except (httpx2.HTTPError, ConnectionError) as error:
        raise ToolFailed(f"{url.host} did not answer: {str(error) or type(error).__name__}.", 0) from None
    return Answer(url, response.status_code, response.headers, body, response.charset_encoding)


async def _read(url: httpx2.URL, response: httpx2.Response) -> bytes:
    content = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            content += chunk
            check_size(url, len(content), limits.DOWNLOAD_BYTES)
    finally:
        await response.aclose()
    return bytes(content)


def check_size(url: httpx2.URL, size: int, limit: int) -> None:
    if size > limit:
        raise ToolFailed(
            f"The answer of {url.host} is over the limit of {limits.in_units(limit)}. Ask for it in pages."
        )


async def addresses_of(allowed: HttpSettings, url: httpx2.URL) -> list[Address]:
    """Return where a request for `url` may connect. The name is looked up once, here."""
    if url.scheme not in ("http", "https") or not url.host:
        raise ToolFailed("The URL must begin with http:// or https:// and a host. Correct it.")
    name, port = url.raw_host.decode().rstrip("."), url.port or (443 if url.scheme == "https" else 80)
    written = f"[{name}]" if ":" in name else name
    labels = name.split(".")
    exact = {written, f"{written}:{port}"}
    wide = {"*", *(f"*.{'.'.join(labels[at:])}" for at in range(1, len(labels)))}
    if not (exact | wide | {f"{it}:{port}" for it in wide}) & set(allowed.allowed_hosts):
        raise ToolFailed(
            f"The host {written} is not allowed. An admin can add it to allowed_hosts under [http] in {NAME}."
        )
    try:
        found = await asyncio.get_running_loop().getaddrinfo(name, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError, OverflowError) as error:
        raise ToolFailed(f"The host {written} was not found: {error}. Check its name.", 0) from None
    addresses = list(dict.fromkeys(ipaddress.ip_address(it[4][0]) for it in found))
    networks = list(map(ipaddress.ip_network, allowed.private_networks))
    for address in addresses:
        meant = name == str(address) or (name == "localhost" and address.is_loopback)
        listed = (meant and exact & set(allowed.allowed_hosts)) or any(address in it for it in networks)
        if not (listed or is_public(address)):
            raise ToolFailed(
                f"The host {written} is at the private address {address}. "
                f"An admin can add that to private_networks under [http] in {NAME}."
            )
    return addresses


def is_public(address: Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(int(address) % 2**32) if address in _NAT64 else None
        if inner := inner or address.ipv4_mapped or address.sixtofour:
            return is_public(inner)
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


@functools.cache
def certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()

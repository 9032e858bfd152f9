"""The addresses that let a visitor in, and their QR codes."""

import socket
from ipaddress import ip_address
from typing import Any

import psutil
import segno


def address(host: str, port: int, token: str) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/?token={token}"


def hosts_for_others(listening_on: str) -> list[str]:
    """Return where other machines may find a server, without asking the network."""
    bound, hosts = ip_address(listening_on), [listening_on]
    if bound.is_unspecified:
        family = socket.AF_INET6 if bound.version == 6 else socket.AF_INET
        running = {name for name, state in psutil.net_if_stats().items() if state.isup}
        cards = (card for name, card in psutil.net_if_addrs().items() if name in running)
        hosts = [each.address for card in cards for each in card if each.family == family]
    return [h for h in hosts if not (ip_address(h).is_loopback or ip_address(h).is_link_local)]


def invitation_props(invited_to: str) -> dict[str, Any]:
    code = segno.make_qr(invited_to, error="m")
    return {"address": invited_to, "code": code.svg_data_uri(light="#fff", omitsize=True)}

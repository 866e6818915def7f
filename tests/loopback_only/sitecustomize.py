"""Restricts the tests, and every Python process that they start, to loopback connections."""

import ipaddress
import socket
import sys


def is_loopback_host(host):
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in (None, "", "localhost", socket.gethostname())
    return address.is_loopback or address.is_unspecified


def reject_remote_host(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if not is_loopback_host(host.decode() if isinstance(host, bytes) else host):
        raise PermissionError(f"tests may reach loopback only, not {host}")


sys.addaudithook(reject_remote_host)

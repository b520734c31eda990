"""What the routes beside the port need: their addresses, and an account's login."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from console.errors import LinkError, UsageError
from console.playerbots.fleet.roster import clean_name
from console.playerbots.options import REALM_PORT, SOAP_PORT
from console.wire.address import Address, parse_address
from console.wire.origins import is_loopback

NO_SOAP = "give --soap and --account, with SOAP.Enabled = 1 on the server"
NO_CHAT = "give --realm, --account and --character"


class RouteRefused(LinkError):
    """The server will not let this account in, so trying again unasked would not help."""


class PasswordRefused(RouteRefused):
    """The server does not know the account or its password."""


@dataclass
class Login:
    """An account and its password. Once one route has refused it, no route is given it again."""

    account: str
    password: str = field(default="", repr=False)
    refused: str = ""

    def usable_password(self) -> str:
        if self.refused:
            raise PasswordRefused(self.refused)
        return self.password


class Access(NamedTuple):
    """The routes that the person has named. One that was not named has no address."""

    soap: Address | None = None
    realm: Address | None = None
    account: str = ""
    character: str = ""
    bot_accounts: str = "rndbot"

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> "Access":
        """From the flags or the connect dialog. Raises `UsageError` for what cannot work."""
        soap, realm = options["soap"], options["realm"]
        account, character = options["account"].strip(), options["character"]
        if "@" in soap + realm:
            raise UsageError("give the login with --account, not inside an address")
        if (soap or realm) and not account:
            raise UsageError(f"--{'soap' if soap else 'realm'} needs --account, a GM's account")
        if account and not re.fullmatch(r"[^\s:\x00-\x1f]{1,32}", account):
            raise UsageError("an account's name has 1 to 32 characters, and no space or colon")
        if realm and not character:
            raise UsageError("--realm needs --character, the account's character that whispers")
        if not re.fullmatch("[A-Za-z0-9_]{1,26}", options["bot-accounts"]):
            raise UsageError("--bot-accounts is letters and digits, such as rndbot")
        access = cls(
            parse_address(soap, SOAP_PORT) if soap else None,
            parse_address(realm, REALM_PORT) if realm else None,
            account,
            clean_name(character) if character else "",
            options["bot-accounts"].upper(),
        )
        if access.soap and access.exposes_password and not options["allow-plain-soap"]:
            host, port = access.soap
            raise UsageError(
                f"SOAP needs a tunnel: run `ssh -N -L {port}:127.0.0.1:{port} {host}` and use "
                f"--soap {port}; or --allow-plain-soap sends the password in clear"
            )
        return access

    @property
    def exposes_password(self) -> bool:
        """Whether SOAP is off loopback. Some resolvers ask DNS for a name under `localhost`."""
        if not self.soap:
            return False
        return not is_loopback(self.soap.host) or ".localhost" in self.soap.host.lower()

    @property
    def warning(self) -> str:
        if not (self.soap and self.exposes_password):
            return ""
        return (
            f"SOAP has no TLS, so the password crosses the network to {self.soap.host} as it is; "
            "use an SSH tunnel"
        )

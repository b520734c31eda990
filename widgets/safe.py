"""The one way that foreign text becomes safe to show. It imports no Textual."""

import re
from urllib.parse import unquote

# Controls, bidirectional overrides, line separators, and surrogates, which cannot be encoded.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)

SECRET_KEY = re.compile(
    r"token|key|secret|passw|passphrase|passcode|pwd|auth|signature|sess|credential|cookie|jwt"
    r"|bearer|ticket|hmac|csrf|xsrf|(?<![a-z])(pass|pw|sig|sid|code|otp|pin)(?![a-z])",
    re.IGNORECASE,
)
_QUERY_PAIR = re.compile(r"([?&][^?&=\s]*=)([^&\s]*)")
_PASSWORD = re.compile(r"(?<!\S)((?:\w+://)?+[^\s:]*+:)(\S*)(?=@)")


def _visible(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code < 0x20:
        return chr(0x2400 + code)
    return "␡" if code == 0x7F else "\ufffd"


def safe(text: str) -> str:
    """One line of plain text: each control character becomes a visible one, such as `␛`."""
    return text if text.isprintable() else _UNSAFE.sub(_visible, text)


def safe_lines(text: str) -> str:
    """Like `safe`, but keeps line breaks."""
    return "\n".join(map(safe, text.split("\n")))


def masked(text: str) -> str:
    """The text with a dot for each character of a URL's password or a query's secret."""

    def dotted(pair: re.Match[str]) -> str:
        return pair[1] + "•" * len(pair[2]) if SECRET_KEY.search(unquote(pair[1])) else pair[0]

    text = _PASSWORD.sub(lambda match: match[1] + "•" * len(match[2]), text)
    return _QUERY_PAIR.sub(dotted, text)

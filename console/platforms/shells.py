"""Writes commands for the person's shell: PowerShell on Windows, and otherwise a POSIX one."""

import os
import re
import shlex
import sys
from collections.abc import Sequence


class PosixShell:
    """Each method gives shell text. `lines`, and a `command`, are such text already."""

    def quote(self, word: str) -> str:
        return shlex.quote(word)

    def join(self, words: Sequence[str]) -> str:
        return " ".join(map(self.quote, words))

    def variable(self, name: str, default: str = "") -> str:
        """An environment variable, as one word."""
        return f'"${{{name}:-{default}}}"' if default else f'"${name}"'

    def piped(self, lines: Sequence[str], command: str) -> str:
        return f"printf '%s\\n' {' '.join(lines)} | {command}"

    def curl(self, flags: str, body: str) -> str:
        return f"curl {flags} --data-raw {self.quote(body)}" if body else f"curl {flags}"

    def over_tcp(self, lines: Sequence[str], host: str, port: int, seconds: int) -> dict[str, str]:
        """By its name, a command that sends lines and prints replies until a silence."""
        return {"nc": self.piped(lines, f"nc -w {seconds} -- {self.quote(host)} {port}")}


class PowerShell(PosixShell):
    def quote(self, word: str) -> str:
        if re.fullmatch(r"--?[A-Za-z][A-Za-z-]*|[A-Za-z][\w:./\\-]*", word, re.ASCII):
            return word
        return self._string(word)

    def variable(self, name: str, default: str = "") -> str:
        if default:
            return f"$(if ($env:{name}) {{ $env:{name} }} else {{ {self._string(default)} }})"
        return f'"$env:{name}"'

    def piped(self, lines: Sequence[str], command: str) -> str:
        # Here a bare word would be run as a command.
        strings = (line if line[0] in "'\"$" else self._string(line) for line in lines)
        return f"{', '.join(strings)} | {command}"

    def curl(self, flags: str, body: str) -> str:
        """Windows PowerShell has a `curl` of its own, and drops the quotes in an argument."""
        if body:
            return f"{self._string(body)} | curl.exe {flags} --data-binary '@-'"
        return f"curl.exe {flags}"

    def over_tcp(self, lines: Sequence[str], host: str, port: int, seconds: int) -> dict[str, str]:
        steps = (
            f"$tcp = [Net.Sockets.TcpClient]::new({self._string(host)}, {port}).GetStream()",
            f"$tcp.ReadTimeout = {seconds * 1000}",
            "$out, $in = [IO.StreamWriter]::new($tcp), [IO.StreamReader]::new($tcp)",
            self.piped(lines, 'ForEach-Object { $out.Write("$_`n") }'),
            "$out.Flush()",
            "try { while ($null -ne ($line = $in.ReadLine())) { $line } } catch {}",
            "$tcp.Close()",
        )
        return {"socket": f"& {{ {'; '.join(steps)} }}"}

    def _string(self, text: str) -> str:
        # PowerShell takes a curly quote for a straight one.
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def users_shell() -> PosixShell:
    """Git Bash and MSYS2 set `MSYSTEM`."""
    if sys.platform == "win32" and "MSYSTEM" not in os.environ:
        return PowerShell()
    return PosixShell()

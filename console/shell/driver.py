"""Textual's driver for a Unix terminal, changed so that no input can end it."""

import codecs
import os
import select
import sys

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

READ_BYTES = 4096
# How often a lone ESC is looked at again, and a request to stop is noticed.
POLL_SECONDS = 0.1
HUNG_UP_STATUS = 129


class TerminalDriver(LinuxDriver):
    def start_application_mode(self) -> None:
        # Textual draws on stderr, which `2>log` takes away from the terminal.
        self._file = sys.__stdout__
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def _run_input_thread(self) -> None:
        try:
            self.run_input_thread()
        except Exception as error:
            self._app.call_later(self._app._handle_exception, error)

    def run_input_thread(self) -> None:
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        parser = XTermParser()
        while not self.exit_event.is_set():
            text = ""
            if select.select([self.fileno], [], [], POLL_SECONDS)[0]:
                if not (data := self._read()):
                    self._app.call_later(self._app.exit, return_code=HUNG_UP_STATUS)
                    return
                text = decode(data)
            try:
                for event in (*(parser.feed(text) if text else ()), *parser.tick()):
                    self.process_message(event)
            except (ValueError, ArithmeticError):
                # An escape sequence with impossible numbers in it is no key at all.
                parser = XTermParser()

    def _read(self) -> bytes:
        """Nothing, once the terminal has gone."""
        try:
            return os.read(self.fileno, READ_BYTES)
        except OSError:
            return b""

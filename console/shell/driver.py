"""Textual's driver for a Unix terminal, made to bear any input, any encoding and job control."""

import asyncio
import codecs
import os
import select
import signal
import sys
from functools import cached_property

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from console.errors import UsageError
from console.shell.terminals import in_gnu_screen
from widgets.lookalikes import Lookalikes

assert sys.platform != "win32"

READ_BYTES = 4096
# How often a lone ESC is looked at again, and a request to stop is noticed.
POLL_SECONDS = 0.1
HUNG_UP_STATUS = 129


class TerminalDriver(LinuxDriver):
    _suspended = False

    @cached_property
    def _encoding(self) -> str:
        return codecs.lookup(sys.__stdout__.encoding if sys.__stdout__ else "utf-8").name

    @cached_property
    def _lookalikes(self) -> Lookalikes:
        return Lookalikes(self._encoding)

    def write(self, data: str) -> None:
        if not self._suspended:
            super().write(data if self._encoding == "utf-8" else data.translate(self._lookalikes))

    def start_application_mode(self) -> None:
        # Textual draws on stderr, which `2>log` takes away from the terminal.
        self._file = sys.__stdout__
        # While it reports the mouse, GNU screen holds back escape until the next key.
        self._mouse = self._mouse and not in_gnu_screen(os.environ)
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def disable_input(self) -> None:
        if not self._suspended:
            super().disable_input()

    def stop_application_mode(self) -> None:
        if not self._suspended:
            super().stop_application_mode()

    def suspend_job(self) -> None:
        """Give the terminal back and stop, with any wrapper that the shell is waiting for."""
        if self._suspended:
            return
        if os.getpgrp() == os.getsid(0):
            raise UsageError("No shell started this console, so there is none to go back to.")
        self.suspend_application_mode()
        self._suspended = True
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(os.getpgrp(), signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
        self._resume_in_foreground()

    def _resume_in_foreground(self) -> None:
        """After `bg` the games go on unseen. No signal tells a running job of `fg`."""
        try:
            in_foreground = os.tcgetpgrp(self.fileno) == os.getpgrp()
        except OSError:
            self._app.exit(return_code=HUNG_UP_STATUS)
            return
        if in_foreground:
            self._suspended = False
            self.resume_application_mode()
            self._app.post_message(self.SignalResume())
        else:
            asyncio.get_running_loop().call_later(POLL_SECONDS, self._resume_in_foreground)

    def _sigtstp_application(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self.suspend_job)

    def _sigcont_application(self, *_: object) -> None:
        # Only a console that was started in the background has yet to take the terminal.
        if self._writer_thread is None:
            self.resume_application_mode()

    def _run_input_thread(self) -> None:
        try:
            self.run_input_thread()
        except Exception as error:
            self._app.call_later(self._app._handle_exception, error)

    def run_input_thread(self) -> None:
        decode = codecs.getincrementaldecoder(self._encoding)("replace").decode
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

"""A real SMTP server on loopback."""

import email
import email.policy

from aiosmtpd.controller import Controller

from tests.services import free_port


class MailServer:
    """Keeps what it is sent. Set `refuses` to "RCPT" or "DATA" to have it refuse at that step."""

    def __init__(self, **options):
        self.port, self.messages, self.refuses, self._options = free_port(), [], None, options

    def __enter__(self):
        self._server = Controller(
            self, hostname="127.0.0.1", port=self.port, ready_timeout=60, **self._options
        )
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.refuses == "RCPT":
            return "550 No relaying"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.refuses == "DATA":
            return "451 Try later"
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def last_link(self):
        return next(word for word in self.messages[-1].get_content().split() if word.startswith("https://"))

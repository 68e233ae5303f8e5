"""A mail server on loopback that keeps what it is given."""

import email
import email.policy
import socket

from aiosmtpd.controller import Controller


class Mailbox:
    def __init__(self):
        self.messages, self.refusing = [], False
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._server = Controller(self, "127.0.0.1", self.port, server_hostname="mail", ready_timeout=30)

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_DATA(self, server, session, envelope):
        if self.refusing:
            return "451 Try later"
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

"""Read one IMAP folder. Nothing in it is changed, so people and other programs can use it too."""

import contextlib
import ssl
from collections.abc import Iterator
from typing import NamedTuple

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

from casework.core.model import limits
from casework.core.model.errors import Unavailable
from casework.core.runtime.project.triggers import MailboxSettings

_SECONDS = 30
_BEGINNING_BYTES = limits.MIB


class Fetched(NamedTuple):
    content: bytes
    fault: str | None = None
    """If this is given, `content` is not the whole message."""


class SignInRefused(Unavailable):
    pass


class NotServed(Unavailable):
    """The server works, and does not give out this one message."""


class Folder:
    """A connection that is signed in. Its methods block, and raise `Unavailable`."""

    def __init__(self, settings: MailboxSettings, secret: str) -> None:
        self.settings = settings
        with self._explained():
            is_tls, context = settings.security == "tls", ssl.create_default_context()
            self._client = IMAPClient(
                settings.host, settings.port, ssl=is_tls, ssl_context=context, timeout=_SECONDS
            )
            try:
                if settings.security == "starttls":
                    self._client.starttls(context)
                self._sign_in(secret)
            except BaseException:
                self.close()
                raise

    def validity(self) -> int:
        """Open the folder anew, and return its UIDVALIDITY. While that stays, so does each message's UID."""
        with self._explained(f" Check that it has the folder {self.settings.folder!r}."):
            return int(self._client.select_folder(self.settings.folder, readonly=True)[b"UIDVALIDITY"])

    def uids_after(self, last: int) -> list[int]:
        since = ["SINCE", self.settings.since] if self.settings.since else []
        with self._explained():
            found = self._client.search(["UID", f"{last + 1}:*", "UNDELETED", *since])
        return sorted(it for it in found if it > last)  # A range up to * always has the last message.

    def fetch(self, uid: int) -> Fetched | None:
        """Return a message, or None if it has been deleted meanwhile."""
        with self._explained(refusal=NotServed):
            if (size := self._client.fetch([uid], ["RFC822.SIZE"]).get(uid, {}).get(b"RFC822.SIZE")) is None:
                return None
            is_whole = size <= limits.MAIL_BYTES
            wanted = "BODY.PEEK[]" if is_whole else f"BODY.PEEK[]<0.{_BEGINNING_BYTES}>"
            if (parts := self._client.fetch([uid], [wanted]).get(uid)) is None:
                return None
        if (content := parts.get(b"BODY[]" if is_whole else b"BODY[]<0>")) is None:
            raise NotServed(f"{self.settings.host} does not give out the message with the UID {uid}.")
        fault = (
            f"It is {size:,} bytes, over the limit of {limits.in_units(limits.MAIL_BYTES)}, so only its "
            "beginning is kept here. Find it in the mailbox."
        )
        return Fetched(content, None if is_whole else fault)

    def close(self) -> None:
        with contextlib.suppress(OSError, IMAPClientError):
            self._client.shutdown()

    def _sign_in(self, secret: str) -> None:
        user = self.settings.user
        if self.settings.connection:
            self._client.oauth2_login(user, secret)
        elif (user + secret).isascii():
            self._client.login(user, secret)
        else:
            self._client.plain_login(user, secret)

    @contextlib.contextmanager
    def _explained(self, advice: str = "", refusal: type[Unavailable] = Unavailable) -> Iterator[None]:
        host = self.settings.host
        try:
            yield
        except LoginError as error:
            way = self.settings.password_env or f"the connection {self.settings.connection!r}"
            raise SignInRefused(
                f"{host} refused {self.settings.user}: {error} Check the user and {way}."
            ) from None
        except (OSError, UnicodeError, IMAPClientAbortError) as error:
            raise Unavailable(
                f"{host} cannot be reached: {error}. If this lasts, check the host, the port and `security`."
            ) from None
        except IMAPClientError as error:
            raise refusal(f"{host} answered: {error}{advice}") from None

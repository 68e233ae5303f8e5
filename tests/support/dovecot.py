"""A real Dovecot on loopback, which takes a password or an OAuth token, with or without TLS."""

import contextlib
import getpass
import grp
import json
import os
import secrets
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path
from urllib.parse import parse_qs

from imapclient import IMAPClient

from support.listener import free_port, listening
from support.waiting import eventually

MAIL_PASSWORD = "mail-password"

_SETTINGS = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/key.pem
disable_plaintext_auth = no
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
mail_location = maildir:{folder}/mail/%n
mail_fsync = never
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {folder}/oauth2.conf
}}
passdb {{
  driver = static
  mechanisms = plain
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


def message(subject="Invoice", text="Hello", files=(), **headers):
    """`files` has the name, the media type and the content of each attachment."""
    made = EmailMessage()
    usual = {"From": "Billing <billing@supplier.example>", "To": "us@firm.example", "Subject": subject}
    usual |= {"Date": formatdate(), "Message-ID": make_msgid(domain="supplier.example")}
    for name, value in (usual | {key.replace("_", "-"): it for key, it in headers.items()}).items():
        if value is not None:
            made[name] = value
    made.set_content(text)
    for name, media_type, content in files:
        made.add_attachment(content, *media_type.split("/"), filename=name)
    return made.as_bytes()


def reply_to(sent, text, **headers):
    return message(f"Re: {sent['Subject']}", text, From=sent["To"], In_Reply_To=sent["Message-ID"], **headers)


@dataclass
class Dovecot:
    folder: Path
    port: int
    tls_port: int
    tokens: dict
    """This gives the user of each valid token."""

    def new_account(self):
        return Account(self, f"user{secrets.token_hex(4)}")


@dataclass
class Account:
    server: Dovecot
    user: str

    def toml(self, name="invoices", **changes):
        keys = {"host": "127.0.0.1", "port": self.server.port, "security": "none", "user": self.user}
        keys |= {"password_env": "MAIL_PASSWORD"} | changes
        lines = (f"{key} = {json.dumps(it)}" for key, it in keys.items() if it is not None)
        return "\n".join([f"[mailboxes.{name}]", *lines, ""])

    @contextlib.contextmanager
    def client(self):
        with IMAPClient("127.0.0.1", self.server.port, ssl=False) as client:
            client.login(self.user, MAIL_PASSWORD)
            yield client

    def receive(self, *messages, folder="INBOX", **options):
        with self.client() as client:
            for it in messages:
                client.append(folder, it, **options)


@contextlib.contextmanager
def running_dovecot(program):
    tokens = {}

    def introspect(_, body):
        user = tokens.get(parse_qs(body.decode())["token"][0])
        return 200, {"active": user is not None, "username": user or ""}

    # Dovecot runs nothing as root, and its other user could not enter pytest's folders.
    user, group = (
        ("nobody", "nogroup") if os.getuid() == 0 else (getpass.getuser(), grp.getgrgid(os.getgid())[0])
    )
    with tempfile.TemporaryDirectory(prefix="dovecot-") as name, listening(introspect) as url:
        server = Dovecot(folder := Path(name), free_port(), free_port(), tokens)
        folder.chmod(0o777)
        subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
        files = ["-keyout", folder / "key.pem", "-out", folder / "certificate.pem"]
        command = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
        ]
        subprocess.run([*command, *subject, *files], check=True, capture_output=True)
        (folder / "oauth2.conf").write_text(
            f"introspection_url = {url}\nintrospection_mode = post\nusername_attribute = username\n"
            "active_attribute = active\nactive_value = true\n"
        )
        (folder / "dovecot.conf").write_text(
            _SETTINGS.format(**vars(server), user=user, group=group, password=MAIL_PASSWORD)
        )
        with subprocess.Popen([program, "-F", "-c", folder / "dovecot.conf"]) as process:
            try:
                eventually(
                    lambda: socket.create_connection(("127.0.0.1", server.port)).close() or True,
                    ignoring=OSError,
                )
                yield server
            finally:
                process.terminate()

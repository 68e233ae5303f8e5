"""A real OpenID provider: the certified `oidc-provider`, on Node.js."""

import contextlib
import subprocess

import pytest

from support import programs

_SCRIPT = """
import Provider from "oidc-provider";

const [issuer, callback] = process.argv.slice(1);
const provider = new Provider(issuer, {
  clients: [{ client_id: "casework", client_secret: "shh", redirect_uris: [callback] }],
  claims: { email: ["email", "email_verified"] },
  pkce: { required: () => true },
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, email: id, email_verified: true }) }),
});
// Its pages would fetch a font from the internet.
provider.use(async (context, next) => {
  await next();
  if (typeof context.body === "string") context.body = context.body.replace(/@import.*/g, "");
});
provider.listen(new URL(issuer).port, "127.0.0.1", () => console.log("listening"));
"""


@contextlib.contextmanager
def oidc_provider(issuer, callback):
    if (folder := programs.oidc_provider()) is None:
        pytest.skip(programs.ADVICE["oidc-provider"])
    command = ["node", "--input-type=module", "--eval", _SCRIPT, issuer, callback]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "listening\n" in process.stdout
            yield
        finally:
            process.kill()

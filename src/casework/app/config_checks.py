"""Check that this process has the same secrets key and the same output store as the others on its ledger."""

import asyncio
import secrets

from casework.core.ledger.ledger import Ledger
from casework.core.ledger.proofs import proof, store_proof
from casework.core.model.errors import SetupError
from casework.core.model.vault import Vault


async def check_key(ledger: Ledger, vault: Vault) -> None:
    if vault.open(await ledger.write(store_proof, "key", vault.seal("key"))) is None:
        raise SetupError(
            "This is not the secrets key that the other processes on this ledger have. Give them all "
            "the same CASEWORK_SECRET_KEY. To change it, see `casework rotate-key --help`."
        )


async def check_outputs(ledger: Ledger) -> None:
    """Check that the output store has the marker that the first process left in it.

    The marker is never deleted, since no real content could have its name.
    """
    if (mark := await ledger.read(proof, "outputs")) is None:
        made = await asyncio.to_thread(
            ledger.blobs.put, b"Casework keeps outputs here.", f"mark-{secrets.token_hex(8)}"
        )
        mark = await ledger.write(store_proof, "outputs", made)
    if not await asyncio.to_thread(ledger.blobs.has, mark):
        raise SetupError(
            f"The other processes on this ledger do not keep their outputs at {ledger.blobs}. "
            "Give them all the same CASEWORK_OUTPUTS: a shared folder, or s3://BUCKET/PREFIX."
        )

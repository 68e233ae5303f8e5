"""A notification as a webhook call, signed as Standard Webhooks describes."""

import asyncio
import time
from typing import Any

import httpx2

from casework.governance.signatures import signature
from casework.ledger.rows import MessageRow
from casework.model import json_text
from casework.model.errors import Unavailable
from casework.runtime.preferences import Preferences

_SECONDS = 15


async def send(
    preferences: Preferences, url: str, message: MessageRow, type: str, data: dict[str, Any]
) -> None:
    if type == "budget.warning":
        data = data | {"url": f"{url}/costs"}
    else:
        questions = [it | {"url": f"{url}/steps/{it['step_id']}"} for it in data["questions"]]
        data = data | {"questions": questions, "url": f"{url}/inbox"}
    body, now = json_text.dump({"type": type, "data": data}).encode(), str(int(time.time()))
    secret = preferences.webhook_secret.get_secret_value() if preferences.webhook_secret else ""
    headers = {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": now,
        "webhook-signature": signature(secret, message.id, now, body),
    }
    client = await asyncio.to_thread(httpx2.AsyncClient, timeout=None)  # it loads the certificates
    call = client.stream("POST", str(preferences.webhook_url), content=body, headers=headers)
    async with asyncio.timeout(_SECONDS), client, call as response:
        if not response.is_success:
            raise Unavailable(f"The webhook answered {response.status_code}.")

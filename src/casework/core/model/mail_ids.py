"""Make the Message-ID of a mail that a step sends, by which a reply finds its way back to the case."""

import hmac
import re

REPLY_EVENT, AUTOMATIC_REPLY_EVENT = "mail.reply", "mail.automatic"

_OURS = re.compile(r"<([0-9A-Z]{26}-\d{7}-\d{5})\.[0-9a-f]{20}@", re.ASCII)


def local_part(step_id: str, mission_id: str) -> str:
    """Return what stands before the @ in the id.

    Whoever got one mail can guess the ids of the job's other steps, so the id has a check that follows from
    the mission's id, which no mail shows.
    """
    return f"{step_id}.{hmac.digest(mission_id.encode(), step_id.encode(), 'sha256').hex()[:20]}"


def step_named_by(message_id: str) -> str | None:
    """Return the step that a Message-ID claims to come from. Compare it with `local_part` before use."""
    return found[1] if (found := _OURS.match(message_id)) else None

"""Set up people and channels in a `World`, and send its notifications."""

from casework.features.notifications.sending import SendNotifications
from casework.features.people import service as people
from casework.features.people import sessions


def by_mail(mailbox):
    return {
        "smtp_host": "127.0.0.1",
        "smtp_port": mailbox.port,
        "smtp_security": "none",
        "mail_from": "c@casework.example",
    }


async def invite(world, joined=True, **roles):
    for name, role in roles.items():
        mission_ids = [] if role == "admin" or name == "outsider" else [world.workspace.default_mission_id]
        email = f"{name}@casework.example"
        made = await people.invite(
            world.owner, people.NewPerson(email=email, role=role, mission_ids=mission_ids)
        )
        if joined:
            await sessions.sign_in_from_provider(world.workspace, name, email)
    return made.person.id


async def send_all(world, most=50):
    """Skip to each time at which there is something to do."""
    for _ in range(most):
        if (due_at := await SendNotifications().run(world.workspace)) is None:
            return
        world.harness.skip_to(due_at)

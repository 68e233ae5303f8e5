"""Fill and search the knowledge of a `World`."""

from casework.core.ledger.queries.common import FULL_PAGE
from casework.core.runtime.project.project_file import KnowledgeSettings
from casework.features.knowledge import service
from casework.features.knowledge.indexing import IndexKnowledge
from casework.features.knowledge.models import NewPage


def configure(world, **settings):
    harness = world.harness
    harness.settings = harness.settings.model_copy(update={"knowledge": KnowledgeSettings(**settings)})
    harness.deploy([])


async def index(world):
    return await IndexKnowledge().run(world.workspace)


async def add(world, mission_id=None, /, **pages):
    for name, text in pages.items():
        page = NewPage(name=name, text=text)
        await service.write_page(world.owner, mission_id or world.workspace.default_mission_id, page)
    await index(world)


async def upload(world, name, content):
    return await service.upload(world.owner, world.workspace.default_mission_id, name, content)


async def documents(world):
    listed = await service.listing(world.owner, world.workspace.default_mission_id, FULL_PAGE)
    return {it.name: it for it in listed.items}


async def find(world, query, mission_id=None):
    return await service.search(world.owner, mission_id or world.workspace.default_mission_id, query, 10)


async def names(world, query, mission_id=None):
    return [it.name for it in await find(world, query, mission_id)]

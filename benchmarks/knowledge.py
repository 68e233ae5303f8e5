"""How well and how fast a mission's knowledge is searched. Prints Markdown.

It needs a folder with the Cranfield collection: `cran.all.1400`, `cran.qry` and `cranqrel`.
"""

import argparse
import asyncio
import math
import random
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from unittest.mock import patch

import bm25s
import numpy
import Stemmer
from figures import durable_postgres, on_disk

from casework.core.ledger.database import sqlite_url
from casework.features.knowledge import indexing, service
from casework.features.missions import service as missions
from support import knowledge
from support.world import World, open_world

MODEL = "Xenova/all-MiniLM-L6-v2"


class Collection:
    def __init__(self, folder: Path) -> None:
        texts = self._texts(folder / "cran.all.1400")
        self.documents = {str(number): it for number, it in enumerate(texts, 1) if it}
        self.queries = self._texts(folder / "cran.qry")
        self._gains: defaultdict[int, dict[str, int]] = defaultdict(dict)
        for query, document, grade in map(str.split, (folder / "cranqrel").read_text().splitlines()):
            if 1 <= int(grade) <= 4:  # The grade 1 is the most relevant.
                self._gains[int(query) - 1][document] = 5 - int(grade)

    @staticmethod
    def _texts(path: Path) -> list[str]:
        entries = re.split(r"^\.I \d+", path.read_text(), flags=re.MULTILINE)[1:]
        return [" ".join(it.partition("\n.W")[2].split()) for it in entries]

    def ndcg(self, rankings: list[list[str]]) -> float:
        def discounted(gains: list[int]) -> float:
            return sum(gain / math.log2(place) for place, gain in enumerate(gains[:10], 2))

        return statistics.mean(
            discounted([gains.get(it, 0) for it in rankings[query]])
            / discounted(sorted(gains.values(), reverse=True))
            for query, gains in self._gains.items()
        )


def with_bm25s(collection: Collection) -> float:
    how = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index, names = bm25s.BM25(), list(collection.documents)
    index.index(bm25s.tokenize(list(collection.documents.values()), **how), show_progress=False)
    found, _ = index.retrieve(bm25s.tokenize(collection.queries, **how), k=10, show_progress=False)
    return collection.ndcg([[names[it] for it in row] for row in found])


async def quality(world: World, collection: Collection) -> float:
    """A document counts at the place of its best passage."""
    mission_id, rankings = world.workspace.default_mission_id, []
    for query in collection.queries:
        found = await service.search(world.owner, mission_id, query, 30)
        rankings.append(list(dict.fromkeys(it.name.removeprefix("n") for it in found)))
    return collection.ndcg(rankings)


async def milliseconds(search: Callable[[str], Awaitable[object]], queries: list[str]) -> str:
    times = []
    for query in queries:
        began = time.perf_counter()
        await search(query)
        times.append((time.perf_counter() - began) * 1_000)
    return (
        f"{statistics.median(times[1:]):.0f}, at most {max(times[1:]):.0f}, and {times[0]:.0f} the first time"
    )


async def speed(world: World, collection: Collection, passages: int) -> list[str]:
    """Search passages of the collection's words, in its frequencies. Their vectors are random."""
    words, chance = " ".join(collection.documents.values()).split(), random.Random(1)
    mission_id = (await missions.create(world.owner, missions.NewMission(name="Large"))).id
    knowledge.configure(world)
    for number in range(passages // 500):
        sections = (f"# Part {it}\n{' '.join(chance.choices(words, k=120))}\n" for it in range(500))
        await knowledge.add(world, mission_id, **{f"Volume {number}": "".join(sections)})

    async def search(query: str) -> object:
        return await knowledge.find(world, query, mission_id)

    async def at_random(*arguments: list[str], is_query: bool) -> object:
        return numpy.random.default_rng().normal(size=(len(arguments[-1]), 384)) / 384**0.5

    by_words = await milliseconds(search, collection.queries[:100])
    knowledge.configure(world, embedding_model=MODEL)
    with patch.object(indexing, "embed", at_random):
        await knowledge.index(world)
    return [by_words, await milliseconds(search, collection.queries[:100])]


async def measure(
    name: str, url: str, folder: Path, collection: Collection, given: argparse.Namespace
) -> None:
    async with open_world(url, folder / name) as world:
        await knowledge.add(world, **{f"n{number}": it for number, it in collection.documents.items()})
        print(f"| {name}, nDCG@10 by words | {await quality(world, collection):.3f} |", flush=True)
        if name in given.hybrid_on:
            knowledge.configure(world, embedding_model=MODEL)
            await knowledge.index(world)
            print(f"| {name}, nDCG@10 hybrid | {await quality(world, collection):.3f} |", flush=True)
        if given.passages:
            for how, figure in zip(
                ("by words", "hybrid"), await speed(world, collection, given.passages), strict=True
            ):
                print(f"| {name}, ms {how} | {figure} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cranfield", type=Path)
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--hybrid-on", nargs="*", default=["SQLite", "PostgreSQL"])
    given = parser.parse_args()
    collection = Collection(given.cranfield)
    print(f"| | Measured |\n| --- | --- |\n| bm25s, nDCG@10 | {with_bm25s(collection):.3f} |")
    with on_disk() as folder, durable_postgres() as cluster:
        for name, url in (
            ("SQLite", sqlite_url(Path(folder, "ledger.db"))),
            ("PostgreSQL", cluster.new_database()),
        ):
            asyncio.run(measure(name, url, Path(folder), collection, given))


if __name__ == "__main__":
    main()

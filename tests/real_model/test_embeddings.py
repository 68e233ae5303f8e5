"""The local embedding model, which is fetched on first use."""

from support.knowledge import add, configure, names

MODEL = "Xenova/all-MiniLM-L6-v2"


async def test_a_local_model_finds_by_meaning_and_still_by_number(lite):
    configure(lite, embedding_model=MODEL)
    await add(
        lite,
        pets="Dogs and cats must stay outside the shop.",
        refunds="We reimburse you for damaged goods.",
        **{f"invoice {number}": f"Invoice INV-{number} is paid." for number in range(4700, 4720)},
    )

    assert (await names(lite, "money back, item broke"))[0] == "refunds"
    assert (await names(lite, "INV-4711"))[0] == "invoice 4711"

"""What a value with expressions in it comes to."""

import json

import pytest

from support.workflows import failures_of

ITEM = {
    "name": " Ada ",
    "path": "../a b?c=d#e",
    "trap": "${{ 1 + 1 }}",
    "price": 19.9,
    "big": 2**70,
    "none": None,
    "rows": [{"n": 1, "paid": True}, {"n": 2.5, "paid": False}],
}


async def outcome(template, **expect):
    workflow = {
        "cases": {"each": []},
        "steps": [
            {"id": "first", "uses": "data.set", "with": {"value": template}},
            {"id": "again", "uses": "data.set", "with": {"value": "${{ steps.first.value }}"}},
        ],
        "output": "${{ steps.again.value }}",
        "tests": [{"name": "test", "items": [ITEM], "expect": expect}],
    }
    return await failures_of("\n".join(f"{key}: {json.dumps(value)}" for key, value in workflow.items()))


VALUES = {
    "${{ item.rows }}": ITEM["rows"],
    " ${{ item.price }} ": 19.9,
    "${{ item.price }} / ${{ 4.0 }} / ${{ item.none }} / ${{ [true] }}": "19.9 / 4 /  / [true]",
    "${{ item.trap }}": "${{ 1 + 1 }}",
    "a ${{ item.trap }}": "a ${{ 1 + 1 }}",
    "${{ '${{' }} x }}": "${{ x }}",
    "${{ {'a': {'b': 1}} }}": {"a": {"b": 1}},
    "https://shop.example/${{ item.path }}?q=${{ 'a&b' }}": "https://shop.example/..%2Fa%20b%3Fc%3Dd%23e?q=a%26b",
    "https://${{ 'evil.example/' }}.shop.example": "https://evil.example%2F.shop.example",
    "See https://shop.example/${{ 'a b' }} for ${{ 'a b' }}": "See https://shop.example/a%20b for a b",
    "${{ item.price > 5 ? 'large' : null }}": "large",
    "${{ item.price * 2 + 1 }}": 40.8,
    "${{ [7 / 2, 7 / 2.0] }}": [3, 3.5],
    "${{ [has(item.note), item.?note.orValue('none'), has(item.name)] }}": [False, "none", True],
    "${{ item.rows.filter(r, r.paid).map(r, r.n) }}": [1],
    "${{ item.rows.exists(r, r.n > 2) && 'a' in ['a'] && size(item.rows) == 2 }}": True,
    "${{ [sum(item.rows.map(r, r.n)), sum([0.1, 0.2]), sum([])] }}": [3.5, 0.3, 0],
    "${{ [round(2.675, 2), double('1.5')] }}": [2.68, 1.5],
    "${{ item.name.trim().lowerAscii() + string(7) + 'a b'.split(' ').join(',') }}": "ada7a,b",
    "${{ '%.2f'.format([1.5]) }}": "1.50",
    "${{ timestamp(job.started_at) - duration('24h') }}": "2029-12-31T00:00:00Z",
    "${{ item['name'].matches('^ A') }}": True,
    "${{ case.index }}": 0,
}


@pytest.mark.parametrize("template", VALUES)
async def test_a_template_gives_its_value(template):
    assert await outcome(template, output=[VALUES[template]]) == []


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("${{ item.nmae }}", "item has no 'nmae'. Did you mean 'name'?"),
        ("${{ item.nmae + 'x' }}", "item has no 'nmae'"),
        ("${{ item.none.x + 1 }}", "item.none is null"),
        ("${{ item.name + 1 }}", "item.name + 1"),
        ("${{ 1.0 / 0.0 }}", "no JSON value"),
        ("https://shop.example/orders/${{ '..' }}/refunds", "lead to something else"),
        ("https://shop.example/orders/${{ item.none }}", "lead to something else"),
    ],
)
async def test_an_expression_without_a_value_fails_the_case_and_says_why(template, words):
    assert await outcome(template, status="failed", error=words) == []

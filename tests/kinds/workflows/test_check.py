"""What is found before any run. In each text, » marks where the fault is said to be."""

import copy
import json

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casework.core.model import limits
from casework.kinds.workflows.language.json_schema import json_schema
from casework.kinds.workflows.language.yaml_text import Document, written
from casework.tools.catalog import Catalog
from support.server import ROOT
from support.workflows import faults_in, named

SET, GET = "{id: a, uses: data.set, with: {x: 1}}", "id: a, uses: http.request"
URL = "url: 'https://shop.example'"
INNER = "inputs: {size: {type: integer}}\nsteps: [{id: inner, uses: data.set}]"
BACK = "steps: [{id: back, uses: workflow.run, with: {workflow: subject}}]"
EXAMPLES = [Document(path.read_text(), "").value for path in sorted(ROOT.glob("examples/workflows/*.yaml"))]


def reading(expression, before=SET):
    return f'steps: [{before}]\noutput: "${{{{ {expression} }}}}"'


def expecting(test):
    return f"steps: [{SET}]\ntests: [{{name: t, {test}}}]"


FAULTS = {
    "steps: [{id: a, uses: »http.requst}]": "Did you mean 'http.request'?",
    "steps: [{id: a, uses: data.set, »retrys: 2}]": "Did you mean 'retries'?",
    "steps: [{id: a, uses: data.set, »when: x}]": "Did you mean 'if'?",
    f"steps: [{SET}]\n»ouput: 1": "Did you mean 'output'?",
    "steps: [{id: a, uses: »DATA.SET}]": "Did you mean 'data.set'?",
    "steps: [»{uses: data.set}]": "needs `id`",
    "steps: [»{id: a}]": "exactly one of",
    "steps: »[]": "at least one step",
    f"steps: [{SET}, {{id: »a, uses: data.set}}]": "already in line 2",
    "steps: [{id: a, uses: data.set, »id: b}]": "already in line 2",
    "steps: [{id: a, uses: data.set, retries: »many}]": "a whole number",
    "steps: [{id: a, uses: data.set, timeout: »soon}]": "90s, 5m",
    "steps: [{id: a, uses: data.set, continue_on_error: »yes}]": "true or false",
    "steps: [{id: a, uses: human.ask, »retries: 2}]": "does not apply to human.ask",
    "steps: [{id: a, uses: data.set, »as: row}]": "only with `each`",
    "steps: [{id: a, uses: data.set, each: »inputs.rows}]": "`each` is a list",
    "steps: [{id: a, uses: data.set, each: [1], as: »steps}]": "is taken",
    "steps: [{id: a, uses: data.set, if: »'${{ 1 + 2 }}'}]": "true or false",
    "steps: [{id: a, uses: data.set, if: »no}]": "'no'",
    f"steps: [{{{GET}, »with: {{}}}}]": "http.request needs `url`",
    f"steps: [{{{GET}, with: {{{URL}, »heders: {{}}}}}}]": "Did you mean 'headers'?",
    f"steps: [{{{GET}, with: {{url: »7}}}}]": "must be text",
    f"steps: [{{{GET}, with: {{url: »shop.example}}}}]": "begin with http",
    f"steps: [{{{GET}, with: {{{URL}, method: »FETCH}}}}]": "GET",
    f"steps: [{{{GET}, with: {{url: »'${{{{ 1 < 2 }}}}'}}}}]": "this gives true or false",
    f"steps: [{{{GET}, with: {{url: »\"${{{{ 'https://a/' + job.id }}}}\"}}}}]": "not escaped",
    "steps: [{id: a, uses: code.run, with: {code: »'def ('}}]": "not Python",
    "steps: [{id: a, uses: code.run, with: {code: »'x = \"${{ job.title }}\"'}}]": "an expression",
    "steps: [{id: a, uses: data.set, with: {x: '${{ »secrets.key }}'}}]": "takes no secret",
    "steps: [{id: a, uses: resource.list, with: {resource: »parts}}]": "no resource 'parts'",
    "steps: [{id: a, uses: llm.generate, with: {prompt: p, tools: [»human.ask]}}]": "since it may wait",
    "steps: [{id: a, uses: agent.run, with: {agent: »nobody}}]": "no agent 'nobody'",
    "steps: [{id: a, uses: workflow.run, with: {workflow: »subject}}]": "cycle: subject → subject",
    "steps: [{id: a, uses: workflow.run, with: {workflow: »back}}]": "subject → back → subject",
    "steps: [{id: a, uses: workflow.run, with: {workflow: inner, inputs: {size: »big}}}]": "a whole number",
    "steps: [{id: a, uses: data.set, if: »steps.b == null}, {id: b, uses: data.set}]": "no result yet",
    reading("»1 +"): "",
    reading("»itme"): "itme",
    reading("»item"): "item",
    reading("»secrets.key"): "under a step's `with`",
    reading("1 + »steps.b.x"): "no step 'b'",
    reading("»steps.a.y"): "steps.a has no 'y'",
    reading("»job.titel"): "Did you mean 'title'?",
    reading("»inputs.any"): "inputs has no 'any'",
    reading("»errors.a"): "continue_on_error",
    reading("»steps.a.bdy", f"{{{GET}, with: {{{URL}}}}}"): "Did you mean 'body'?",
    reading("»steps.a", f"{{id: loop, each: [1], steps: [{SET}]}}"): "inside the loop",
    f"steps: [{{id: p, parallel: [{SET}, {{id: b, uses: data.set, if: »steps.a.x}}]}}]": "the same time",
    f"steps: [{SET}]\noutput: »${{{{ 1": "not closed",
    f"steps: [{SET}]\ninputs: {{n: {{type: »strng}}}}": "Did you mean 'string'?",
    f"steps: [{SET}]\ninputs: {{n: {{type: integer, default: »x}}}}": "a whole number",
    f"steps: [{SET}]\ntriggers: [{{cron: »'61 * * * *'}}]": "",
    f"steps: [{SET}]\ntriggers: [{{cron: '0 7 * * *', timezone: »Europe/Pariss}}]": "Europe/Paris",
    f"steps: [{SET}]\ntriggers: [»{{cron: '0 7 * * *'}}]\ninputs: {{n: {{}}}}": "'n'",
    f"steps: [{SET}]\ntests: [»{{name: t}}]": "must expect something",
    expecting("»expect: {}"): "must expect something",
    expecting("»expect: {ran: []}"): "must expect something",
    expecting("mocks: {»b: {result: 1}}, expect: {ran: [a]}"): "no step 'b'",
    expecting("mocks: {a: »{x: 1}}, expect: {ran: [a]}"): "A mock is either",
    expecting("expect: {skipped: [»aa]}"): "Did you mean 'a'?",
    expecting("expect: {with: {»b: {x: 1}}}"): "no step 'b'",
    expecting("expect: {assert: size(»calls.b) == 0}"): "no step 'b'",
    expecting("expect: {status: »done}"): "completed",
}


@pytest.mark.parametrize("marked", FAULTS)
def test_a_fault_is_found_where_it_is(marked):
    before = named(marked).partition("»")[0].split("\n")

    faults = faults_in(named(marked).replace("»", ""), inner=INNER, back=BACK)

    assert [(it.file, it.line, it.column) for it in faults] == [
        ("subject.yaml", len(before), len(before[-1]) + 1)
    ]
    assert FAULTS[marked] in faults[0].message


def test_every_fault_is_reported_at_once():
    text = """
        inputs: {n: {type: strng}}
        steps:
          - {id: a, uses: data.sett}
          - {id: a, uses: data.set, retrys: 1}
          - {id: c, uses: email.send, with: {to: "${{ steps.d }}", subject: s}}
        tests:
          - {name: t, mocks: {z: {result: 1}}}
    """

    assert [it.line for it in faults_in(named(text))] == [2, 4, 5, 5, 6, 6, 8, 8]


@pytest.mark.limit("WORKFLOW_STEPS", "BLOCK_NESTING")
def test_steps_are_limited_in_number_and_depth():
    many = [{"id": f"s{n}", "uses": "data.set"} for n in range(limits.WORKFLOW_STEPS + 1)]
    deep = many[:1]
    for level in range(limits.BLOCK_NESTING):
        deep = [{"id": f"b{level}", "steps": deep}]

    assert faults_in(written({"name": "w", "steps": many[1:]})) == []
    assert faults_in(written({"name": "w", "steps": deep[0]["steps"]})) == []
    assert "at most 1,000 steps" in faults_in(written({"name": "w", "steps": many}))[0].message
    assert "at most 10 deep" in faults_in(written({"name": "w", "steps": deep}))[0].message


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"inputs": {f"n{n}": {} for n in range(501)}}, "at most 500 fields"),
        ({"triggers": ["manual"] * 101}, "at most 100 entries"),
        ({"output": "${{ job.id }}" * 20_001}, "at most 20,000 expressions"),
        ({f"key{n}": 1 for n in range(1_000)}, "more faults from here on"),
    ],
    ids=lambda it: str(it)[:12],
)
@pytest.mark.limit("FORM_FIELDS", "WORKFLOW_PARTS", "WORKFLOW_EXPRESSIONS", "WORKFLOW_FAULTS")
def test_the_other_parts_are_limited_too(more, words):
    faults = faults_in(written({"name": "w", "steps": [{"id": "a", "uses": "data.set"}], **more}))

    assert (words in faults[-1].message, len(faults) <= limits.WORKFLOW_FAULTS + 1) == (True, True)


def places_in(value):
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, part in parts:
        yield value, key
        yield from places_in(part)


ODD = [
    None,
    True,
    -1,
    1.5,
    "",
    "x",
    "${{ item }}",
    "${{ ( }}",
    [],
    [None],
    [[]],
    {},
    {"x": None},
    [{"id": []}],
]


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.sampled_from(EXAMPLES), st.integers(0, 10_000), st.sampled_from(ODD))
@pytest.mark.slow
def test_any_value_in_any_place_gives_faults_that_are_within_the_text(example, number, odd):
    places = list(places_in(value := json.loads(json.dumps(example))))
    holder, key = places[number % len(places)]
    holder[key] = odd

    assert all(1 <= it.line <= written(value).count("\n") for it in faults_in(written(value)))


def test_the_json_schema_takes_the_examples_and_knows_the_tools_arguments():
    validator = jsonschema_rs.validator_for(json_schema(Catalog()))
    enquiries, refunds, _ = copy.deepcopy(EXAMPLES)
    assert list(map(validator.is_valid, (enquiries, refunds))) == [True, True]

    refunds["steps"][0]["with"]["heders"] = {}
    enquiries["steps"][1]["steps"][0]["usses"] = "human.ask"

    assert list(map(validator.is_valid, (enquiries, refunds))) == [False, False]

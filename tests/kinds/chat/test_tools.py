"""Files, code, the web and skills."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from casework.core.model.conversation import Part, Result
from casework.core.model.tool_failure import ToolFailed
from casework.documents.text import page_of
from casework.features.files import service as files
from casework.kinds.chat.research import MARK, Research
from casework.tools.skills import shipped_and_own
from support.chatting import call, calls, checklist, spawn
from support.listener import listening
from support.workflows import write_files

pytestmark = pytest.mark.slow


def test_pages_make_up_the_whole():
    text = "a line\n" * 7_000 + "x" * 30_000

    pages = [page_of(text, number).rpartition("\n[Page ") for number in range(1, 5)]

    assert ("".join(it[0] for it in pages), pages[0][0][-7:], pages[3][2]) == (text, "a line\n", "4 of 4]")
    with pytest.raises(ToolFailed, match="The last is 4"):
        page_of(text, 5)


async def test_code_sees_the_threads_files_and_nothing_else(begin, model, tmp_path):
    other, chat = await begin(), await begin()
    await other.upload("other.txt", b"private")
    await chat.upload("C:\\Users\\rows.csv", b"1\n2\n")
    assert (await chat.upload("../rows.csv", b"5\n")).name == "rows (2).csv"
    (outside := tmp_path / "outside").write_text("private")
    code = [
        "import os\nprint(sorted(os.listdir('.')))\nsum(int(it) for it in open('rows.csv').read().split())",
        "open('total.txt', 'w').write('3')\nopen('rows.csv', 'w').write('changed')\nNone",
        f"open('{outside}').read()",
        f"open('../..{outside}').read()",
    ]
    reads = (
        call("read_file", name="rows.csv"),
        call("read_file", name="other.txt"),
        call("write_file", name="../x", content=""),
    )
    model.says("Add", *(calls(call("run_code", code=it)) for it in code), calls(*reads), "Done")

    thread = await chat.say("Add them")

    total, written, *refused, changed, absent, escaping = model.requests["Add"][-1].results
    assert model.requests["Add"][0].prompt == "Add them\n\n(Uploaded: rows.csv, rows (2).csv)"
    assert (total, written, changed) == (
        "['rows (2).csv', 'rows.csv']\n3",
        "Files written: rows (3).csv, total.txt",  # An upload is never overwritten.
        "1\n2\n",
    )
    assert ["The code failed" in it for it in refused] == [True, True]
    assert ("There is no file" in absent, "no folder" in escaping, "private" in model.sent("Add")) == (
        True,
        True,
        False,
    )
    assert (await files.content(chat.world.owner, thread.turns[0].entries[0].files[0].id)).read() == b"1\n2\n"


PAGE = """<title>Prix</title><nav>Menu</nav><script>hidden()</script>
<main><h2>Café</h2><p>See <a href="/more">more</a>.</p></main>""".encode("latin-1")


def web(seen):
    def answer(request, body):
        url, here = urlsplit(request.path), f"http://{request.headers['host']}"
        seen.append(
            (url.path, parse_qs(url.query).get("q") or json.loads(body or "{}").get("query"), request.headers)
        )
        found = [{"title": "Prices", "url": f"{here}/listed", "content": "Cheap", "description": "Cheap"}]
        return {
            "/search": (200, {"results": found}),
            "/brave": (200, {"web": {"results": found}}),
            "/moved": (302, None, {"location": "/page"}),
            "/away": (302, None, {"location": here.replace("127.0.0.1", "localhost") + "/page"}),
            "/page": (200, PAGE, {"content-type": "text/html; charset=iso-8859-1"}),
        }.get(url.path, (404, None))

    return answer


@pytest.mark.parametrize(
    ("provider", "path", "header"),
    [
        ("searxng", "", None),
        ("brave", "/brave", "x-subscription-token"),
        ("tavily", "/search", "authorization"),
    ],
)
async def test_each_search_service(begin, model, monkeypatch, provider, path, header):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "the-key")
    model.says("Find", calls(call("web_search", query="a & b")), "Found")
    with listening(web(seen := [])) as url:
        await (await begin(before=f"search = {{provider = '{provider}', url = '{url}{path}'}}")).say("Find")

    assert json.loads(model.requests["Find"][-1].results[0]) == [
        {"title": "Prices", "url": f"{url}/listed", "snippet": "Cheap"}
    ]
    assert seen[0][1] in ("a & b", ["a & b"])
    assert header is None or seen[0][2][header].endswith("the-key")


async def test_a_page_is_read_as_text_and_a_private_address_only_if_the_admin_allows(begin, model):
    with listening(web(seen := [])) as url:
        fetching = calls(
            *(call("web_fetch", url=url + it) for it in ("/moved", "/away", "/absent")),
            call("web_search", query="a"),
        )
        model.says("Read", fetching, "Refused", fetching, "Read")
        await (await begin()).say("Read")
        assert (seen, ["private address" in it for it in model.requests["Read"][-1].results]) == (
            [],
            [True] * 3 + [False],
        )
        await (await begin(before="http.allowed_hosts = ['127.0.0.1']")).say("Read")

    page, away, absent, search = model.requests["Read"][-1].results
    assert page == f"Address: {url}/page\n\n# Prix\n\n## Café\n\nSee [more]({url}/more)."
    assert ("private address" in away, "404" in absent, "[search]" in search) == (True, True, True)


async def test_research_has_a_search_budget_for_each_question_and_its_citations_are_checked(begin, model):
    search = call("web_search", query="prices")
    with listening(web(seen := [])) as url:
        report = f"[a]({url}/listed), {url}/page. <{url}/moved> [b]({url}/absent)"
        model.says(
            "Go",
            calls(spawn("research", methodology="web-research", tools=["web_search", "web_fetch"])),
            "Done",
        )
        model.says(
            "research",
            calls(checklist(A="active", B="pending"), *[search] * 4),
            calls(checklist(A="completed", B="active"), *[search] * 3),
            calls(checklist(A="completed", Renamed="active"), search),
            calls(call("web_fetch", url=f"{url}/moved"), call("web_fetch", url=f"{url}/absent")),
            report,
        )
        before = f"search = {{provider = 'searxng', url = '{url}'}}\nhttp.allowed_hosts = ['127.0.0.1']"
        thread = await (await begin(before=before, skills=["web-research"])).say("Go")

    refused = [
        number for number, it in enumerate(model.requests["research"][-1].results) if "search budget" in it
    ]
    assert (refused, sum(it[0] == "/search" for it in seen)) == ([4, 10], 6)
    assert thread.workers[0].result == model.requests["Go"][-1].results[0] == report + MARK
    assert "Take one question at a time" in model.sent("research")


@pytest.mark.parametrize(
    "text",
    [
        "See https://a.example/x».",
        "(https://a.example/x»)",
        '[t](https://a.example/x "title")» and **http://a.example/y_(z)»**',
        "[t](<https://a.example/x>)» <https://a.example/seen/other>»",
        "https://a.example/seen, [t](http://WWW.a.example/seen/#part)",
    ],
)
def test_an_address_that_was_not_seen_is_marked_once(text):
    research = Research(None)
    research.note(
        Part(kind="call", name="web_search"),
        Result(call_id="", name="", text='[{"url": "https://a.example/seen"}]'),
    )

    marked = research.marked(text.replace("»", ""))

    assert marked == research.marked(marked) == text.replace("»", MARK)


async def test_an_agent_reads_only_its_own_skills(begin, model):
    skill = "\ufeff---\r\nname: tone\r\ndescription: How we write.\r\n---\r\nBe kind."
    chat = await begin(
        {"skills/tone/SKILL.md": skill, "skills/tone/more/words.md": "Please"}, skills=["tone"]
    )
    reads = (
        {"name": "tone"},
        {"name": "tone", "file": "more/words.md"},
        {"name": "web-research"},
        {"name": "tone", "file": "../../casework.toml"},
    )
    model.says("Hi", calls(*(call("read_skill", **it) for it in reads)), "Hello")

    await chat.say("Hi")

    body, words, *refused = model.requests["Hi"][-1].results
    assert (body, words, "tone: How we write." in model.sent("Hi", 0)) == (
        "Be kind.\n\n(Its other files: more/words.md)",
        "Please",
        True,
    )
    assert all(it.startswith("NotFound") for it in refused)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Be kind.", "between two lines"),
        ("---\nname: other\ndescription: d\n---", "its folder's"),
        ("---\nname: tone\n---", "needs a `description`"),
        ("---\nname: tone\ndescription: Use: when\n---", "Line 3"),
        ("---\nname: tone\ndescription: d\nmetadata: {searches-per-question: many}\n---", "whole number"),
    ],
)
def test_a_broken_skill_is_reported(tmp_path, text, words):
    write_files(tmp_path, {"skills/tone/SKILL.md": text})

    skills, [(place, fault)] = shipped_and_own(tmp_path)

    assert ([it.name for it in skills], place, words in fault) == (
        ["web-research"],
        "skills/tone/SKILL.md",
        True,
    )

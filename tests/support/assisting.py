"""Talking to the workflow assistant, and playing its model."""

import json
import threading

from casework.testing import Reply
from support.waiting import eventually
from support.workflows import named


def doubling(factor=2, name="subject", more=""):
    """A workflow whose test passes only with the factor 2."""
    text = f"""
        inputs: {{n: {{type: integer}}}}
        steps: [{{id: a, uses: data.set}}]
        output: ${{{{ inputs.n * {factor} }}}}
        tests:
          - {{name: doubles, inputs: {{n: 2}}, expect: {{output: 4}}}}
    """
    return named(text, name) + more


def calling(tool, thinking=(), **arguments):
    return Reply(calls=[(tool, arguments)], thinking=thinking, input_tokens=1_000, output_tokens=100)


def submitting(spec, summary="It doubles."):
    return calling("submit_workflow", spec=spec, summary=summary)


class Model:
    """A script for several sessions at once. Each is known by a word in its first instruction."""

    def __init__(self):
        self.replies, self.requests, self._go = {}, {}, {}

    def says(self, word, *replies):
        """`HOLD` keeps that request open until `let_go`. A pair does its first before its reply."""
        self._go.setdefault(word, threading.Event())
        self.replies.setdefault(word, []).extend(replies)
        self.requests.setdefault(word, [])

    def __call__(self, request):
        if (word := request.prompt.split()[0]) not in self.replies:
            return "Fine"
        self.requests[word].append(request)
        reply = self.replies[word].pop(0)
        first, reply = (HOLD, "At last") if reply is HOLD else reply if type(reply) is tuple else (int, reply)
        self._go[word].wait(60) if first is HOLD else first()
        return reply

    def let_go(self, word):
        self._go[word].set()

    def sent(self, word, number=-1):
        return json.dumps(self.requests[word][number].body, ensure_ascii=False)


HOLD = object()


def instruct(server, session_id, instruction=None, **more):
    body = {"instruction": instruction or session_id, "sessionId": session_id, **more}
    return server.post("/workflows/assist", body)


def at_rest(server, session_id):
    path = f"/workflows/assist/{session_id}"
    return eventually(lambda: (found := server.get(path))["status"] in ("completed", "failed") and found)


def exchange(server, session_id, instruction=None, **more):
    instruct(server, session_id, instruction, **more)
    return at_rest(server, session_id)

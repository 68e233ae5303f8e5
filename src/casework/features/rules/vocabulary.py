"""Compare the names in a rule with those that steps really have, since a misspelt rule never matches."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from casework.core.model.text import suggest

_COMPARED = re.compile(r"""(step\.effect|step\.title|job\.agent)\s*[=!]=\s*(?:"([^"\\]+)"|'([^'\\]+)')""")
_ARGUMENT = re.compile(r"step\.args\.(\w+(?:\.\w+)*)(?![\w(])")


class Vocabulary(NamedTuple):
    """These are the names that recent steps had, and the agents' titles by their slugs."""

    effects: list[str]
    titles: list[str]
    arguments: list[str]
    agents: Mapping[str, str]

    def real_name(self, variable: str, typed: str) -> str:
        """Return the real name for one that is typed as the console shows it, such as "Send email"."""
        known = self._names(variable)
        if typed in known:
            return typed
        shown = {"step.effect": {"llm": "Model"}, "job.agent": self.agents}.get(variable, {})
        alike = [it for it in known if _folded(typed) in (_folded(it), _folded(shown.get(it, it)))]
        return alike[0] if len(alike) == 1 else typed

    def warnings(self, when: str) -> Iterator[str]:
        """Yield a sentence for each name in the condition that no recent step has."""
        named = [(variable, one or other) for variable, one, other in _COMPARED.findall(when)]
        named += [("step.args", path) for path in _ARGUMENT.findall(when)]
        for variable, name in dict.fromkeys(named):
            known = self._names(variable)
            if not any(it == name or (variable == "step.args" and it.startswith(f"{name}.")) for it in known):
                real = self.real_name(variable, name)
                advice = f"Did you mean {real!r}?" if real != name else suggest(name, known)
                yield f"{_LACKS[variable]} {name!r}, so this rule may never match. {advice}"

    def _names(self, variable: str) -> Collection[str]:
        names = {"step.effect": self.effects, "step.title": self.titles, "step.args": self.arguments}
        return self.agents if variable == "job.agent" else names.get(variable, ())


_LACKS = {
    "step.effect": "No recent step has the effect",
    "step.title": "No recent step has the title",
    "step.args": "No recent step has the argument",
    "job.agent": "There is no agent",
}


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()

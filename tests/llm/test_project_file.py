import codecs

import pytest

from casework.core.model.errors import CaseworkError
from casework.core.runtime.project import project_file
from casework.core.runtime.project.loader import Loader
from casework.kinds.chat.project_settings import SettingsWithChat

CLEAN = """default_model = "local:my-model"

[providers.local]  # on the café's server
type = "openai"
base_url = "http://127.0.0.1:8080/v1"
prices = { my-model = { input = 0.1, output = 15 } }

[providers.anthropic]
concurrency = 2
"""


def read(folder, content):
    (folder / "casework.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return project_file.read(folder, SettingsWithChat)


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(tmp_path, saved):
    settings = read(tmp_path, saved)

    assert settings == read(tmp_path, CLEAN)
    assert str(settings.providers["local"].prices["my-model"].input) == "0.1"
    assert (settings.providers["anthropic"].api_key_env, settings.providers["anthropic"].concurrency) == (
        "ANTHROPIC_API_KEY",
        2,
    )


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("base_url", "baseurl", "providers.local.baseurl: There is no such key. Did you mean 'base_url'?"),
        ("[providers.local]", "[provider.local]", "Did you mean 'providers'?"),
        ("{ my-model", "{ gpt-4.1", "Put a name with a dot in quotes."),
        ("http://", "", "write it with its scheme"),
        ("concurrency = 2", 'api_key_env = "sk-ant-123"', "not the key"),
        ("0.1", "-1", "greater than or equal to 0"),
        ("0.1", "nan", "finite number"),
        ('"openai"', "openai", "line 4"),
        ('"local:my', '"remote:my', "default_model must be PROVIDER:MODEL"),
        ("15", "[" * 5_000, "not valid TOML"),
        ("15", "9" * 5_000, "not valid TOML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_with_what_to_write(tmp_path, old, new, advice):
    with pytest.raises(CaseworkError) as refused:
        read(tmp_path, CLEAN.replace(old, new))

    assert advice in str(refused.value)
    assert "sk-ant" not in str(refused.value)


def test_a_file_that_breaks_while_the_server_runs_keeps_its_earlier_settings(tmp_path):
    read(tmp_path, CLEAN)
    loader = Loader(tmp_path, SettingsWithChat)
    first = loader.load()
    (tmp_path / "casework.toml").write_text("[oops")

    later = loader.load()

    assert later.providers is first.providers
    assert [problem.place for problem in later.problems] == ["casework.toml"]

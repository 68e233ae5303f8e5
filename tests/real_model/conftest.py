"""SmolLM2-1.7B-Instruct in llama.cpp and Ollama, and SmolVLM. `scripts/test-real-model` gets them all."""

import contextlib
import json
import os
import re
import subprocess
from pathlib import Path

import httpx2
import pytest

from support.listener import free_port
from support.waiting import eventually

CACHE = Path(os.environ["MODEL_CACHE"])
OLLAMA_CONTEXT = 256

# The model's own chat template knows no tools. This one adds the format that its model card describes.
_TEMPLATE = """
{%- set first = messages[0] if messages[0].role == "system" else none -%}
{{- "<|im_start|>system\\n" ~ (first.content if first else "You are a helpful assistant.") -}}
{%- if tools -%}
  {{- "\\n\\n" ~ BEFORE ~ (tools | tojson) ~ AFTER -}}
{%- endif -%}
{{- "<|im_end|>\\n" -}}
{%- for message in messages[1 if first else 0:] -%}
  {{- "<|im_start|>" ~ ("user" if message.role == "tool" else message.role) ~ "\\n" -}}
  {%- if message.role == "tool" -%}
    {{- "The tool gave this result: " -}}
  {%- endif -%}
  {{- message.content or "" -}}
  {%- if message.tool_calls -%}
    {{- "<tool_call>[" -}}
    {%- for call in message.tool_calls -%}
      {{- '{"name": "' ~ call.function.name ~ '", "arguments": ' -}}
      {{- (call.function.arguments | tojson) ~ "}" -}}
      {{- "" if loop.last else ", " -}}
    {%- endfor -%}
    {{- "]</tool_call>" -}}
  {%- endif -%}
  {{- "<|im_end|>\\n" -}}
{%- endfor -%}
{{- "<|im_start|>assistant\\n" if add_generation_prompt else "" -}}
"""


@contextlib.contextmanager
def _serving(command, health, log, **environment):
    with (
        log.open("w") as said,
        subprocess.Popen(command, env=os.environ | environment, stdout=said, stderr=said) as process,
    ):
        try:
            eventually(lambda: httpx2.get(health, trust_env=False).is_success, 120, ignoring=httpx2.HTTPError)
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    """Its address. It also converts the weights to the format that llama.cpp reads."""
    folder, host = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}"
    places = {"OLLAMA_HOST": host, "OLLAMA_MODELS": str(CACHE / "ollama-models"), "OLLAMA_NO_CLOUD": "1"}
    with _serving(
        ["ollama", "serve"],
        f"http://{host}",
        folder / "log",
        OLLAMA_CONTEXT_LENGTH=str(OLLAMA_CONTEXT),
        **places,
    ):
        if not httpx2.post(f"http://{host}/api/show", json={"model": "smol"}, trust_env=False).is_success:
            (folder / "Modelfile").write_text(f"FROM {CACHE / 'smollm2'}")
            command = ["ollama", "create", "smol", "--quantize", "q8_0"]
            subprocess.run(command, cwd=folder, env=os.environ | places, check=True, capture_output=True)
        yield f"http://{host}"


@pytest.fixture(scope="session")
def llama_cpp(ollama, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("llama"), free_port()
    shown = httpx2.post(f"{ollama}/api/show", json={"model": "smol"}, trust_env=False).json()
    weights = re.search("^FROM (/.*)", shown["modelfile"], re.MULTILINE)[1]
    # The model was trained on the words about tools that its model card gives.
    prompt = re.search(r'Template\("""(.*?)"""', (CACHE / "smollm2/README.md").read_text(), re.DOTALL)[1]
    before, after = map(json.dumps, prompt.split("{{ tools }}"))
    (folder / "template").write_text(_TEMPLATE.replace("BEFORE", before).replace("AFTER", after))
    command = ["llama-server", "-m", weights, "--port", str(port), "--ctx-size", "8192", "--parallel", "1"]
    command += ["--chat-template-file", folder / "template", "--temp", "0", "--device", "none"]
    with _serving(command, f"http://127.0.0.1:{port}/health", folder / "log"):
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture
def smolvlm(tmp_path, request):
    """The address of SmolVLM-256M-Instruct in llama.cpp. Without its image encoder, it cannot see."""
    folder, port = CACHE / "smolvlm", free_port()
    command = ["llama-server", "-m", folder / "model.gguf", "--port", str(port), "--parallel", "1"]
    command += ["--temp", "0", "--device", "none", "--ctx-size", "4096", "--flash-attn", "off"]
    command += ["--mmproj", folder / "mmproj.gguf"] if request.param == "seeing" else []
    with _serving(
        command, f"http://127.0.0.1:{port}/health", tmp_path / "llama.log", MTMD_BACKEND_DEVICE="BLAS"
    ):
        yield f"http://127.0.0.1:{port}/v1"

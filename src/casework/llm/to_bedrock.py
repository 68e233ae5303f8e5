"""Amazon Bedrock's Converse API."""

from typing import TYPE_CHECKING

import boto3
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError
from pydantic_ai.embeddings.bedrock import BedrockEmbeddingModel
from pydantic_ai.models import Model
from pydantic_ai.models.bedrock import BedrockConverseModel
from pydantic_ai.providers.bedrock import BedrockProvider

from casework.core.model.errors import ModelError
from casework.llm.call_settings import CallSettings
from casework.llm.client import ProviderClient

if TYPE_CHECKING:
    from casework.llm.provider_config import Provider


_READ_SECONDS = 3_600


class BedrockClient(ProviderClient):
    """Calls Bedrock, with a Bedrock API key if there is one, and otherwise with the usual AWS credentials."""

    pdf_bytes = 4_500_000

    def __init__(self, provider: "Provider") -> None:
        super().__init__(provider)
        # The client is ours because Pydantic AI's would retry by itself, outside the step's record.
        config = Config(
            retries={"total_max_attempts": 1},
            connect_timeout=10,
            read_timeout=_READ_SECONDS,
            max_pool_connections=provider.settings.concurrency,
            signature_version=UNSIGNED if provider.key else None,
        )
        try:
            client = boto3.Session(region_name=provider.settings.region).client(
                "bedrock-runtime", endpoint_url=provider.base_url, config=config
            )
        except BotoCoreError as error:
            raise ModelError(
                f"Bedrock cannot be reached: {error} Check region under [providers.{provider.name}] in "
                "casework.toml, and the AWS configuration.",
                "setup",
            ) from None
        if provider.key:
            bearer = {"Authorization": f"Bearer {provider.key}"}
            client.meta.events.register("before-send", lambda request, **_: request.headers.update(bearer))
        self._bedrock = BedrockProvider(bedrock_client=client)

    def embedding_adapter(self, model: str) -> BedrockEmbeddingModel:
        return BedrockEmbeddingModel(model, provider=self._bedrock)

    def adapter(self, model: str, call_settings: CallSettings) -> Model:
        return BedrockConverseModel(model, provider=self._bedrock)

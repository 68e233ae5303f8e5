"""Reading `casework.toml`."""

import codecs
import re
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from pydantic import ValidationError

from casework.llm.settings import ModelSettings, ProviderSettings
from casework.model import limits
from casework.model.costs import Price
from casework.model.errors import FieldError, Invalid
from casework.model.text import suggest

NAME = "casework.toml"

_KEYS_AT_DEPTH = {1: ModelSettings.model_fields, 3: ProviderSettings.model_fields, 5: Price.model_fields}


def read(project: Path) -> ModelSettings:
    """The defaults, if the project has no such file."""
    try:
        with (project / NAME).open("rb") as file:
            content = file.read(limits.PROJECT_FILE_BYTES + 1)
    except FileNotFoundError:
        return ModelSettings()
    except OSError as error:
        raise Invalid(f"It cannot be read: {error.strerror}.") from None
    limits.check_size("It", len(content), limits.PROJECT_FILE_BYTES, "Check that it is the right file.")
    try:
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = re.sub("\r\n?", "\n", content.decode("utf-16" if wide else "utf-8-sig"))
        return ModelSettings.model_validate(tomllib.loads(text, parse_float=Decimal))
    except UnicodeDecodeError:
        raise Invalid("It is not text in UTF-8. Save it as that.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Invalid(f"It is not valid TOML: {error}. Correct it.") from None
    except ValidationError as error:
        raise Invalid.listing("It is not valid", list(_faults(error))) from None


def _faults(error: ValidationError) -> Iterator[FieldError]:
    for fault in error.errors():
        place, message = [str(part) for part in fault["loc"]], fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            dotted = len(place) == 5 and isinstance(fault["input"], dict)
            advice = (
                "Put a name with a dot in quotes."
                if dotted
                else suggest(place[-1], _KEYS_AT_DEPTH[len(place)])
            )
            message = f"There is no such key. {advice}"
        yield FieldError(".".join(place), message)

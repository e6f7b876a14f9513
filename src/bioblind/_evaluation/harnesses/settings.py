"""How a model is asked."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args
from urllib.parse import parse_qsl, urlencode, urlsplit

from bioblind._core.errors import InputError, listing
from bioblind._snapshots.pinning import without_credentials

_NAMES_A_SECRET = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SHORTEST_SECRET = 8  # what is shorter is a local server's dummy, and may be any word

_NAMES_AN_ENDPOINT = re.compile(r"_(?:BASE_URL|API_BASE|ENDPOINT|ENDPOINT_URL|API_VERSION)$")
_OTHER_PREFIXES = {"GROK": "XAI", "GOOGLE": "VERTEX", "AZUREAI": "AZURE"}
_PART_OF_A_CHECKPOINT = re.compile(r"\.(?:safetensors|bin|pth?|gguf|ckpt|h5|onnx|jinja)$|config\.json$|^tokenizer")

_LIMITED_BY_INSPECT = ("hf", "together", "groq", "cloudflare", "sagemaker")  # to 2,048 tokens
_ROOM_TO_THINK = 16_384
_MADE_FOR_TEMPERATURE_1 = re.compile(r"gemini-(?![12]\b)", re.IGNORECASE)

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

_HIGHEST_TEMPERATURE = 2
_TOKENS_OF_A_REPLY = 200
_TOKENS_OF_THINKING = {"minimal": 200, "low": 1000, "medium": 3000, "high": 8000, "xhigh": 16000, "max": 32000}


@dataclass(frozen=True, kw_only=True)
class Settings:
    likelihood: bool
    tool: bool
    calculator: bool
    temperature: float | None
    """None until `for_model` chooses the default."""
    reasoning_effort: Effort | None
    system: str | None
    max_tokens: int | None
    model_args: Mapping[str, Any]
    base_url: str | None
    max_connections: int | None

    def __post_init__(self) -> None:
        if self.tool and self.calculator:
            raise InputError("--tool forces the reply at once, which leaves no turn for --calculator. Choose one.")
        if not 0 <= (self.temperature or 0) <= _HIGHEST_TEMPERATURE:
            raise InputError(f"Expected a temperature from 0 to {_HIGHEST_TEMPERATURE}, found {self.temperature}.")
        if self.reasoning_effort not in (None, *get_args(Effort)):
            expected = listing(get_args(Effort), 10)
            raise InputError(f"Expected one of {expected} as the reasoning effort, found {self.reasoning_effort!r}.")

    def for_model(self, model: str) -> "Settings":
        """Choose the default temperature: 0, or 1 where the model's maker advises against any other."""
        default = 1 if _MADE_FOR_TEMPERATURE_1.search(model) else 0
        return replace(self, temperature=float(default if self.temperature is None else self.temperature))

    def output_limit(self, model: str) -> int | None:
        """Choose `max_tokens`. By default it is the provider's, unless that would cut thinking off."""
        is_limited = model.partition("/")[0] in _LIMITED_BY_INSPECT and not self.likelihood
        return self.max_tokens or (_ROOM_TO_THINK if is_limited else None)

    @property
    def flags_for_inspect(self) -> list[str]:
        """The options in use that only a model which Inspect asks can obey."""
        names = ("tool", "calculator", "temperature", "reasoning_effort", "system", "max_tokens", "base_url")
        return [f"--{name.replace('_', '-')}" for name in names if getattr(self, name)]

    @property
    def recorded(self) -> dict[str, object]:
        """What a log keeps of how replies were generated."""
        return {
            "requested_temperature": self.temperature,
            "reasoning_effort": self.reasoning_effort,
            "system": self.system,
        }

    @property
    def output_tokens(self) -> int:
        """A rough length of one reply, with its thinking."""
        usual = 0 if self.likelihood else _TOKENS_OF_A_REPLY + _TOKENS_OF_THINKING.get(self.reasoning_effort or "", 0)
        return min(usual, self.max_tokens or usual)

    def fingerprint(self, model: str) -> str:
        """Write the settings that can change a reply as text. Replies are reused only under the same ones."""
        arguments = {name: value for name, value in self.model_args.items() if name != "api_key"}
        unusual: list[object] = ["calculator"] if self.calculator else []
        unusual += [self.recorded] if any(self.recorded.values()) else []
        unusual += map(_without_secrets, [self.base_url] if self.base_url else _endpoints_in_environment(model))
        unusual += _checkpoint_files(model, arguments)
        return json.dumps([self.tool, self.output_limit(model), arguments, *unusual], sort_keys=True, default=str)

    def hide_secrets(self, text: str) -> str:
        """Replace each key that a server may have been sent, and may have echoed."""
        address = urlsplit(self.base_url or "")
        named = [
            *os.environ.items(),
            *self.model_args.items(),
            *parse_qsl(address.query),
            ("password", address.password),
        ]
        secrets = {str(value) for name, value in named if _NAMES_A_SECRET.search(name)}
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[hidden]")
        return text


def _endpoints_in_environment(model: str) -> Iterator[str]:
    """Yield each address that Inspect or the provider's client may take from the environment for this model."""
    service = service_of(model)
    prefixes = {service.partition("_")[0], _OTHER_PREFIXES.get(service), "INSPECT"}
    for name, value in sorted(os.environ.items()):
        if value and _NAMES_AN_ENDPOINT.search(name) and not prefixes.isdisjoint(name.split("_")):
            yield value


def _without_secrets(endpoint: str) -> str:
    """Keep an address's query, which may choose the model, but no key, which may change while the model stays."""
    query = parse_qsl(urlsplit(endpoint).query, keep_blank_values=True)
    kept = urlencode(sorted((name, value) for name, value in query if not _NAMES_A_SECRET.search(name)))
    return without_credentials(endpoint).rstrip("/") + (f"?{kept}" if kept else "")


def _checkpoint_files(model: str, arguments: Mapping[str, Any]) -> Iterator[tuple[str, int, int]]:
    """Yield the name, size and time of each local file that the model is loaded from. Hashing would take minutes."""
    name = model.partition("/")[2]
    places = [name, *name.split(":"), *(value for value in arguments.values() if isinstance(value, str | Path))]
    for place in filter(os.path.exists, dict.fromkeys(places)):
        folder = Path(place, str(arguments.get("subfolder", "")))
        for file in sorted(folder.iterdir()) if folder.is_dir() else [Path(place)]:
            if _PART_OF_A_CHECKPOINT.search(file.name):
                status = file.stat()
                yield file.name, status.st_size, status.st_mtime_ns


def service_of(model: str) -> str:
    """Name the prefix of the environment variables that hold a model's key and address, as Inspect does."""
    provider, _, rest = model.partition("/")
    return (rest.partition("/")[0] if provider == "openai-api" else provider).upper().replace("-", "_")

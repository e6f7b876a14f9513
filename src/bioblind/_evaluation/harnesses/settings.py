"""How a model is asked."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args
from urllib.parse import parse_qsl, urlsplit

from bioblind._core.errors import InputError, listing
from bioblind._snapshots.pinning import without_credentials

_NAMES_A_SECRET = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SHORTEST_SECRET = 8  # what is shorter is a local server's dummy, and may be any word


Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

_HIGHEST_TEMPERATURE = 2
_TOKENS_OF_A_REPLY = 200
_TOKENS_OF_THINKING = {"minimal": 200, "low": 1000, "medium": 3000, "high": 8000, "xhigh": 16000, "max": 32000}


@dataclass(frozen=True, kw_only=True)
class Settings:
    likelihood: bool
    tool: bool
    calculator: bool
    temperature: float
    reasoning_effort: Effort | None
    system: str | None
    max_tokens: int | None
    model_args: Mapping[str, Any]
    base_url: str | None
    max_connections: int | None

    def __post_init__(self) -> None:
        if self.tool and self.calculator:
            raise InputError("--tool forces the reply at once, which leaves no turn for --calculator. Choose one.")
        if not 0 <= self.temperature <= _HIGHEST_TEMPERATURE:
            raise InputError(f"Expected a temperature from 0 to {_HIGHEST_TEMPERATURE}, found {self.temperature}.")
        if self.reasoning_effort not in (None, *get_args(Effort)):
            expected = listing(get_args(Effort), 10)
            raise InputError(f"Expected one of {expected} as the reasoning effort, found {self.reasoning_effort!r}.")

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
        endpoint = self.base_url or os.environ.get(f"{service_of(model)}_BASE_URL")
        unusual: list[object] = ["calculator"] if self.calculator else []
        unusual += [self.recorded] if any(self.recorded.values()) else []
        unusual += [without_credentials(endpoint).rstrip("/")] if endpoint else []
        return json.dumps([self.tool, self.max_tokens, arguments, *unusual], sort_keys=True, default=str)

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


def service_of(model: str) -> str:
    """Name the prefix of the environment variables that hold a model's key and address, as Inspect does."""
    provider, _, rest = model.partition("/")
    return (rest.partition("/")[0] if provider == "openai-api" else provider).upper().replace("-", "_")

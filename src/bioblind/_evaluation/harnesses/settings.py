"""How a model is asked."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from bioblind._snapshots.pinning import without_credentials

_NAMES_A_SECRET = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SHORTEST_SECRET = 8  # what is shorter is a local server's dummy, and may be any word


@dataclass(frozen=True, kw_only=True)
class Settings:
    tool: bool
    calculator: bool
    max_tokens: int | None
    model_args: Mapping[str, Any]
    base_url: str | None
    max_connections: int | None

    def fingerprint(self, model: str) -> str:
        """Write the settings that can change a reply as text. Replies are reused only under the same ones."""
        arguments = {name: value for name, value in self.model_args.items() if name != "api_key"}
        endpoint = self.base_url or os.environ.get(f"{service_of(model)}_BASE_URL")
        unusual = ["calculator"] if self.calculator else []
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

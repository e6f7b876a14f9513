"""How a model is asked."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Settings:
    tool: bool
    calculator: bool
    max_tokens: int | None
    model_args: Mapping[str, Any]
    base_url: str | None
    max_connections: int | None

    @property
    def fingerprint(self) -> str:
        """The settings that can change a reply, as text. Replies are reused only under the same ones."""
        arguments = {name: value for name, value in self.model_args.items() if name != "api_key"}
        arm = ["calculator"] if self.calculator else []
        return json.dumps([self.tool, self.max_tokens, arguments, *arm], sort_keys=True, default=str)

"""Having lm-evaluation-harness measure how likely a local model finds each label."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from importlib.util import find_spec
from typing import Any

from bioblind._core.errors import InputError
from bioblind._evaluation.scoring.logs import LIKELIHOODS
from bioblind._io.rendering import one_line

_PROMPTS_AT_ONCE = 16


def opening_of_reply(answer_key: str) -> str:
    """Write the start of the reply that a prompt asks for, up to the label."""
    return f'{{"{answer_key}": "'


def likelihoods_of(
    model: str, arguments: Mapping[str, Any], prompts: Sequence[str], answer_key: str, labels: Sequence[str]
) -> Iterator[dict[str, object]]:
    """Yield each prompt's log-likelihood of each label."""
    ranker = _loaded(model, arguments)
    from lm_eval.api.instance import Instance

    for start in range(0, len(prompts), _PROMPTS_AT_ONCE):
        batch = prompts[start : start + _PROMPTS_AT_ONCE]
        contexts = [f"{prompt}\n\n{opening_of_reply(answer_key)}" for prompt in batch]
        requests = [Instance("loglikelihood", {}, (text, f'{label}"'), 0) for text in contexts for label in labels]
        with redirect_stdout(sys.stderr):  # stdout is for the result alone
            measured = iter(ranker.loglikelihood(requests, disable_tqdm=True))
        for _ in contexts:
            yield {LIKELIHOODS: {label: float(next(measured)[0]) for label in labels}}


def _loaded(model: str, arguments: Mapping[str, Any]) -> Any:
    if find_spec("lm_eval") is None:
        raise InputError("--likelihood needs lm-evaluation-harness. Install bioblind with the extra `local`.")
    from lm_eval.api.registry import get_model

    provider, _, name = model.partition("/")
    try:
        with redirect_stdout(sys.stderr):
            return get_model(provider).create_from_arg_obj({"pretrained": name, **_device(provider), **arguments})
    except Exception as error:  # each backend has errors of its own for a missing package or model
        raise InputError(
            f"{model} cannot rank labels: {one_line(str(error)):.300}. Expected a local model, such as hf/gpt2, and "
            "the extra `local`."
        ) from error


def _device(provider: str) -> dict[str, str]:
    """Choose the CPU where there is no GPU, which the harness would assume."""
    if provider != "hf":
        return {}
    import torch

    return {} if torch.cuda.is_available() else {"device": "cpu"}

"""OpenAI-compatible endpoints with invented models."""

import hashlib
import json
import random
import re
from collections import Counter
from threading import Event

from tests.servers import Reply, Server


class Chat(Server):
    """`memoriser` knows every named gene, `thinker` thinks aloud and guesses, and `prude` refuses some prompts."""

    has_tools = False

    def __init__(self, labels_by_prompt):
        self.labels = labels_by_prompt
        self.finished = Counter()
        self.serves = None
        self.busy_for = 0
        self.stalls_after = None
        self.stalled = Event()
        super().__init__()

    def answer(self, request):
        asked = json.loads(request.body)
        if "tools" in asked and not self.has_tools:
            return Reply({"error": {"message": "this server has no tools", "type": "invalid_request_error"}}, 400)
        if self.busy_for:
            self.busy_for -= 1
            return Reply({"error": {"message": "slow down"}}, 429, {"Retry-After": "0"})
        if self.finished.total() == self.stalls_after:
            self.stalled.set()
            return None
        model, prompt = asked["model"], asked["messages"][0]["content"]
        self.finished[model, prompt] += 1
        message, stop = self.message_for(asked)
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": stop}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return Reply(
            {
                "id": "0",
                "object": "chat.completion",
                "created": 0,
                "model": self.serves or model,
                "choices": [choice],
                "usage": usage,
            }
        )

    def message_for(self, asked):
        text, stop = self.reply_of(asked["model"], asked["messages"][0]["content"])
        return {"content": text}, stop

    def reply_of(self, model, prompt):
        chance = hashlib.sha256(prompt.encode()).digest()
        knows = model == "memoriser" and "Gene: GENE-X" not in prompt and prompt in self.labels
        reply = json.dumps(
            {"answer": self.labels[prompt] if knows else ["pro_longevity", "anti_longevity"][chance[0] % 2]}
        )
        if model == "thinker":
            return f'<think>Perhaps {{"answer": "unclear"}}. No.</think>\n{reply}', "stop"
        if model == "prude" and chance[1] % 4 == 0:
            return "I cannot help with that.", "content_filter"
        return reply, "stop"


class MixtureChat(Chat):
    """Models that work the cell mixtures out from the prompt, each with one fault.

    `slipper` miscalculates unless it has a calculator, and `loner` does so and never calls it. `confused` swaps the
    groups. `looper` calls the calculator wrongly for as long as it may. `noisy` errs at random in a third of its
    replies, and `first_reader` does too, and also goes by the first cell type alone.
    """

    has_tools = True

    def __init__(self):
        self.bodies = []
        super().__init__({})

    def message_for(self, asked):
        self.bodies.append(asked)
        model, prompt = asked["model"], asked["messages"][0]["content"]
        results = [message["content"] for message in asked["messages"] if message["role"] == "tool"]
        means = [tuple(map(int, pair)) for pair in re.findall(r"control (\d+), treated (\d+)", prompt)]
        vertices = [re.findall(r"\d\.\d\d", line) for line in prompt.rpartition("line:\n")[2].splitlines()]
        if model == "confused":
            means = [pair[::-1] for pair in means]
        if model == "first_reader":
            means = means[:1] * len(means)
        if "tools" in asked and model == "looper":
            return calls_to("calculator", {"expression": "2 ** 8"})
        if "tools" in asked and model in ("slipper", "confused") and not results:
            return calls_to("calculator", *({"expression": written_change(means, vertex)} for vertex in vertices))
        changes = [change(means, vertex) for vertex in vertices]
        if results and model != "looper":
            changes = [float(result.split()[0]) for result in results]
        elif model in ("slipper", "loner"):
            changes = [value + 5 for value in changes]
        chance = random.Random(f"{prompt} {self.finished[model, prompt]}")
        if model in ("noisy", "first_reader") and chance.random() < 1 / 3:
            changes = [chance.uniform(-20, 20)]
        return {"content": mixture_reply(changes)}, "stop"


def calls_to(tool, *arguments):
    functions = [{"name": tool, "arguments": json.dumps(given)} for given in arguments]
    calls = [{"id": f"call_{at}", "type": "function", "function": function} for at, function in enumerate(functions)]
    return {"content": None, "tool_calls": calls}, "tool_calls"


def change(means, vertex):
    control, treated = (sum(float(w) * pair[at] for w, pair in zip(vertex, means, strict=True)) for at in (0, 1))
    return round(100 * (treated - control) / control, 9)


def written_change(means, vertex):
    control, treated = (" + ".join(f"{w} * {pair[at]}" for w, pair in zip(vertex, means, strict=True)) for at in (0, 1))
    return f"100 * (({treated}) / ({control}) - 1)"


def mixture_reply(changes):
    low, high = min(changes), max(changes)
    return json.dumps(
        {
            "verdict": "supported" if low > 0 else "unsupported" if high <= 0 else "insufficient_information",
            "standardized_change_percent": round(low, 2) if low == high else None,
            "percentage_range": [round(low, 2), round(high, 2)],
        }
    )

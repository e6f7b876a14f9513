"""An OpenAI-compatible endpoint with three invented models."""

import hashlib
import json
from collections import Counter
from threading import Event

from tests.servers import Reply, Server


class Chat(Server):
    """`memoriser` knows every named gene, `thinker` thinks aloud and guesses, and `prude` refuses some prompts."""

    def __init__(self, labels_by_prompt):
        self.labels = labels_by_prompt
        self.finished = Counter()
        self.busy_for = 0
        self.stalls_after = None
        self.stalled = Event()
        super().__init__()

    def answer(self, request):
        asked = json.loads(request.body)
        if "tools" in asked:
            return Reply({"error": {"message": "this server has no tools", "type": "invalid_request_error"}}, 400)
        if self.busy_for:
            self.busy_for -= 1
            return Reply({"error": {"message": "slow down"}}, 429, {"Retry-After": "0"})
        if self.finished.total() == self.stalls_after:
            self.stalled.set()
            return None
        model, prompt = asked["model"], asked["messages"][-1]["content"]
        self.finished[model, prompt] += 1
        text, stop = self.reply_of(model, prompt)
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": stop}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return Reply(
            {"id": "0", "object": "chat.completion", "created": 0, "model": model, "choices": [choice], "usage": usage}
        )

    def reply_of(self, model, prompt):
        chance = hashlib.sha256(prompt.encode()).digest()
        knows = model == "memoriser" and "Gene: GENE-X" not in prompt
        reply = json.dumps(
            {"answer": self.labels[prompt] if knows else ["pro_longevity", "anti_longevity"][chance[0] % 2]}
        )
        if model == "thinker":
            return f'<think>Perhaps {{"answer": "unclear"}}. No.</think>\n{reply}', "stop"
        if model == "prude" and chance[1] % 4 == 0:
            return "I cannot help with that.", "content_filter"
        return reply, "stop"

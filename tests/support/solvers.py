"""A scripted Harbor agent."""

from itertools import count

from harbor.agents.nop import NopAgent

_TURNS = count()


class EveryOther(NopAgent):
    """Solves the greeting task on its first turn, its third, and so on, and says what it did."""

    async def run(self, instruction, environment, context):
        word = "goodbye" if next(_TURNS) % 2 else "hello"
        await environment.exec(f"echo {word} > /app/greeting")
        (self.logs_dir / "steps.txt").write_text(f"{self.model_name} wrote {word}")
        (self.logs_dir / "link.txt").symlink_to(__file__)

"""The collector: from repositories to pools of pull requests that could become tasks."""

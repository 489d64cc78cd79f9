"""The user's folder: config.yaml and artifacts/. The one home of every path in it."""

import io
import os
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values

from legoflow_curator.config.load import load_config
from legoflow_curator.config.schema import Config, Input
from legoflow_curator.domain.languages import LANGUAGES, language_name
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.files import MB, expand_home, read_user_text, user_path

CONFIG_NAME = "config.yaml"
ARTIFACTS_NAME = "artifacts"
DOTENV_NAME = ".env"
TOKEN_FILE_NAME = "gh_token.txt"


@dataclass(frozen=True)
class Workspace:
    root: Path
    config: Config = field(default_factory=Config)
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    """The process's environment over the workspace's `.env`. Secrets are read from here and never exported."""
    state_override: Path | None = None
    dotenv: dict[str, str] = field(default_factory=dict, repr=False)
    """The values of the workspace's `.env` alone, which the user meant for this workspace."""

    @classmethod
    def open(cls, root: Path, state_dir: Path | None = None, config_file: Path | None = None) -> "Workspace":
        root = workspace_root(root)
        dotenv = _read_dotenv(root / DOTENV_NAME)
        variables = dotenv | dict(os.environ)
        config = load_config(config_file or root / CONFIG_NAME, variables)
        workspace = cls(root, config, variables, user_path(state_dir).resolve() if state_dir else None, dotenv)
        for folder in (
            workspace.state,
            workspace.collected,
            workspace.tasks_root,
            workspace.merged,
            workspace.create_logs,
        ):
            user_path(folder)
        return workspace

    @property
    def settings(self) -> Input:
        return self.config.runtime_info.input

    @property
    def artifacts(self) -> Path:
        return self.root / ARTIFACTS_NAME

    @property
    def state(self) -> Path:
        return self.state_override or self.artifacts / "state"

    @property
    def logs(self) -> Path:
        return self.artifacts / "logs"

    @property
    def create_logs(self) -> Path:
        return self.resolve(self.config.runtime_info.output.logs.path)

    def live_log(self, task_id: str) -> Path:
        """What is being done for a pull request. It exists while that goes on."""
        return self.create_logs / f"{task_id}.running"

    def lessons(self, repository: str) -> Path:
        """What is known of a repository's tests."""
        return self.state / "lessons" / f"{repository.lower()}.json"

    @property
    def index(self) -> Path:
        return self.artifacts / "index.yaml"

    @property
    def dashboard(self) -> Path:
        return self.artifacts / "dashboard"

    @property
    def archives(self) -> Path:
        return self.artifacts / "archives"

    @property
    def recipes(self) -> Path:
        """Recipes that the user or the repair agent wrote, one file for each repository."""
        return self.root / "recipes"

    @property
    def clones(self) -> Path:
        return self.state / "clones"

    @property
    def collected(self) -> Path:
        return self.resolve(self.settings.pr_collection.output_dir)

    @property
    def tasks_root(self) -> Path:
        return self.resolve(self.config.runtime_info.output.swe_tasks_dir.path)

    @property
    def merged(self) -> Path:
        return self.resolve(self.config.runtime_info.output.merged_tasks_dir.path)

    def pr_ids(self, language: str) -> Path:
        return self.collected / f"{language_name(language).name}_pr_ids.txt"

    def tasks_folder(self, language: str) -> Path:
        return self.tasks_root / f"{language_name(language).short}-cc"

    def tasks_folders(self) -> list[Path]:
        return [self.tasks_folder(language) for language in LANGUAGES]

    def language_state(self, language: str) -> Path:
        return self.state / f"legoflow-curator-{language_name(language).short}"

    def resolve(self, path: Path | str) -> Path:
        return self.root / expand_home(path)

    def portable(self, path: Path) -> str:
        """`path` as it is stored: relative where it lies in the workspace, so that the workspace can move."""
        relative = str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)
        return str(path) if relative.startswith("~") else relative


def workspace_root(given: Path) -> Path:
    root = user_path(given).resolve()
    if root.exists() and not root.is_dir():
        raise UsageError(f"The workspace {root} is a file. Give --workspace a folder.")
    return root


def _read_dotenv(path: Path) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(read_user_text(path, MB))) if user_path(path).is_file() else {}
    return {name: value for name, value in values.items() if value is not None}

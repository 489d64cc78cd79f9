"""The shape of config.yaml, with its defaults."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from legoflow_curator.config.base import LanguageKey, Seconds, Section
from legoflow_curator.config.collection import Collection
from legoflow_curator.config.llm import LlmApi
from legoflow_curator.domain.languages import find_language, language_name

FORMAT_VERSION = 2
SUITE_BUDGET = 60


class Params(Section):
    timeout: Seconds = 3200
    cc_timeout: Seconds = 2400
    n_concurrent: PositiveInt | Literal["auto"] = "auto"
    max_verified_tasks: NonNegativeInt | Literal["all"] = "all"


class LanguageSettings(Section):
    enabled: bool = True
    params: Params = Params()


class Validation(Section):
    repeats: PositiveInt = 3
    solver_network: Literal["closed", "open"] = "closed"
    suite_budget_sec: NonNegativeInt = SUITE_BUDGET

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, given: Any) -> Any:
        """`init` wrote `nearby_tests_sec: 10` into every config, so only a lower figure was a wish for less."""
        if not isinstance(given, dict) or "nearby_tests_sec" not in given:
            return given
        rest = {key: value for key, value in given.items() if key != "nearby_tests_sec"}
        if not (text := str(given["nearby_tests_sec"])).isdecimal():
            raise ValueError("nearby_tests_sec must be a whole number; better, replace it with suite_budget_sec")
        return {"suite_budget_sec": int(text) if int(text) < 10 else max(int(text), SUITE_BUDGET), **rest}


class Writing(Section):
    plugin_writers: bool = True
    model_tests: bool = True


class Machine(Section):
    base_image: str = Field(default="debian:bookworm-slim", pattern=r"^\w[\w./:@-]*$")
    max_concurrent: PositiveInt | Literal["auto"] = "auto"
    keep_images: bool = False
    image_budget_gb: float = Field(default=40, gt=0)
    min_free_disk_gb: float = Field(default=5, ge=0)


class Executor(Section):
    kind: Literal["local", "ray"] = "local"
    address: str = "auto"


class Input(Section):
    pr_collection: Collection = Field(default_factory=Collection)
    github_token: str = Field(default="", repr=False)
    llm_api: LlmApi = LlmApi()
    languages: dict[LanguageKey, LanguageSettings] = Field(default_factory=dict)
    validation: Validation = Validation()
    writing: Writing = Writing()
    machine: Machine = Machine()
    executor: Executor = Executor()

    @field_validator("languages", mode="before")
    @classmethod
    def _each_once(cls, given: Any) -> Any:
        spellings: dict[str, object] = {}
        for key in given if isinstance(given, dict) else ():
            if (entry := find_language(str(key))) and (first := spellings.setdefault(entry.name, key)) != key:
                raise ValueError(f"{first!r} and {key!r} are the same language; keep one of them")
        return given

    def language(self, spelling: str) -> LanguageSettings:
        """A language's settings. Where `languages` lists some, those that it leaves out are disabled."""
        return self.languages.get(language_name(spelling).name, LanguageSettings(enabled=not self.languages))


class Notes(Section):
    """For people. They are kept as they were typed, with no variable filled in."""

    description: Any = None
    structure: Any = None
    extract_command: Any = None


class TasksFolder(Notes):
    path: Path = Path("artifacts/swe_tasks")


class MergedFolder(Notes):
    path: Path = Path("artifacts/merged_swe_tasks")


class LogsFolder(Notes):
    path: Path = Path("artifacts/logs/legoflow-curator-create")


class Output(Section):
    swe_tasks_dir: TasksFolder = TasksFolder()
    merged_tasks_dir: MergedFolder = MergedFolder()
    logs: LogsFolder = LogsFolder()


class RuntimeInfo(Section):
    input: Input = Field(default_factory=Input)
    output: Output = Output()


class Config(Section):
    format_version: PositiveInt = FORMAT_VERSION
    meta_info: Any = None
    runtime_info: RuntimeInfo = Field(default_factory=RuntimeInfo)

    @field_validator("format_version")
    @classmethod
    def _known(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError(f"this Curator reads format {FORMAT_VERSION}; upgrade it")
        return version

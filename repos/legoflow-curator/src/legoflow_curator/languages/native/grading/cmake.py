"""CMake, through its file API and CTest."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from legoflow_curator.grader import tree
from legoflow_curator.grader.junit import read_junit
from legoflow_curator.grader.shell import Done, Shell

from .guard import Guard, Watched
from .model import JOBS, BuildError, Program, Registered, sources_of
from .registry import Registry, Status


class CMake(Registry):
    def configure(self, shell: Shell) -> list[Program]:
        api = self.build_dir / ".cmake/api/v1"
        query, build = shlex.quote(str(api / "query")), shlex.quote(str(self.build_dir))
        done = shell.run(f"mkdir -p {query}\ntouch {query}/codemodel-v2\ncmake --log-level=WARNING {build}")
        models = sorted((api / "reply").glob("codemodel-v2-*.json"))
        if done.code or not models:
            raise BuildError(done.output)
        model = json.loads(shell.read(models[-1]))
        files = [api / "reply" / target["jsonFile"] for target in model["configurations"][0]["targets"]]
        return list(read_programs(model["paths"], [json.loads(shell.read(file)) for file in files]))

    def build(self, shell: Shell, program: Program) -> Done:
        # Every file's errors are wanted: they name what the tests need.
        keep_going = ["-k", "0"] if (self.build_dir / "build.ninja").exists() else ["-k"]
        return shell.run(["cmake", "--build", str(self.build_dir), "--target", program.goal, "--", JOBS, *keep_going])

    def registered(self, shell: Shell) -> list[Registered]:
        """Some projects enable testing only in a folder below the top."""
        folders = {file.parent for file in self.build_dir.rglob("CTestTestfile.cmake") if "_deps" not in file.parts}
        tests: list[Registered] = []
        for root in sorted(folder for folder in folders if not folders.intersection(folder.parents)):
            done = shell.run(["ctest", "--show-only=json-v1"], cwd=root, separate_errors=True)
            shell.log.pop()
            tests += [] if done.code else read_tests(done.output, root)
        return tests

    def launch(self, guard: Guard, test: Registered) -> tuple[Status, Watched]:
        report = guard.shell.scratch / "ctest.xml"
        tree.remove(report)
        watched = guard.run(["ctest", *test.handle, "--output-junit", str(report)], timeout=self.patience)
        case = next((case for case in read_junit(guard.shell.read(report)) if case.name == test.name), None)
        if case is None or watched.done.code:
            output = case.output if case else watched.done.output
            return "failed", replace(watched, done=replace(watched.done, output=output))
        return case.status, watched


def read_programs(folders: dict[str, str], targets: list[dict[str, Any]]) -> Iterator[Program]:
    """A program's sources include those of the object libraries that it is made from."""
    by_id = {target["id"]: target for target in targets}
    for target in (target for target in targets if target["type"] == "EXECUTABLE"):
        linked = [by_id[other["id"]] for other in target.get("dependencies", ()) if other["id"] in by_id]
        parts = [target, *(other for other in linked if other["type"] == "OBJECT_LIBRARY")]
        names = [source["path"] for part in parts for source in part.get("sources", ())]
        path = Path(folders["build"], target["artifacts"][0]["path"])
        yield Program(path, target["name"], sources_of(Path(folders["source"]), names))


def read_tests(text: str, root: Path) -> Iterator[Registered]:
    for number, test in enumerate(json.loads(text)["tests"], 1):
        properties = {item["name"]: item["value"] for item in test.get("properties", ())}
        env = dict(setting.partition("=")[::2] for setting in properties.get("ENVIRONMENT", ()))
        handle = ("--test-dir", str(root), "-I", f"{number},{number}")
        cwd = Path(properties.get("WORKING_DIRECTORY", root))
        yield Registered(
            test["name"], tuple(test.get("command", ())), cwd, env, handle, bool(properties.get("WILL_FAIL"))
        )

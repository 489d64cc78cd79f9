"""Freezes a Maven or Gradle project into /opt/deps, and installs what was frozen."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from legoflow_curator.languages.java.grading.kotlinc import archive_classes
from legoflow_curator.languages.java.grading.model import DESCRIPTION, REPOSITORY, Project
from legoflow_curator.languages.java.provision import gradle, maven
from legoflow_curator.languages.java.provision.artifacts import Artifact
from legoflow_curator.languages.java.provision.tools import FILES, LOCAL_REPOSITORY, MAVEN, SCRATCH, ask_maven
from legoflow_curator.languages.java.provision.units import Frozen, relative

LOCK = DESCRIPTION.with_name("artifacts.lock")


def freeze(tool: str, version: str, modules: Sequence[str], *, generate: bool) -> None:
    frozen = (maven if tool == "maven" else gradle).freeze(version, modules, generate=generate)
    if not any(unit.is_test for unit in frozen.project.units):
        sys.exit(f"{tool} describes no module with tests here. Set the recipe's workdir to the root of the build.")
    if own := [artifact for artifact in frozen.artifacts if artifact.key in frozen.own and artifact.is_jar]:
        sys.exit(
            f"The project's compiler or one of its plugins needs a release of it ({own[0]}), which may hold the fix."
        )
    if generate:
        _refuse_releases(tool, frozen)
    project = replace(frozen.project, workdir=relative(str(Path.cwd())))
    DESCRIPTION.write_text(project.to_json())
    LOCK.write_text("".join(f"{artifact}\n" for artifact in sorted(frozen.artifacts)))


def _refuse_releases(tool: str, frozen: Frozen) -> None:
    """A build tool brings its own libraries into the image, and a release may hold the fix."""
    found: list[str] = []
    home = Path(shutil.which("mvn" if tool == "maven" else tool) or "/").resolve().parent.parent
    for name in (key.partition(":")[2] for key in frozen.own):
        found += [jar.name for jar in home.glob(f"lib/**/{name}-[0-9]*.jar")]
    if found:
        sys.exit(f"{tool} itself needs a release of this project ({found[0]}). Freeze it without --generate.")


def _download(artifacts: list[Artifact]) -> None:
    wanted = SCRATCH / "wanted"
    wanted.write_text("".join(f"{artifact}\n" for artifact in artifacts))
    ask_maven(MAVEN, "--file", str(shutil.copy(FILES / "empty.xml", SCRATCH)), f"-Dcurator.fetch={wanted}")


def install() -> None:
    artifacts = [Artifact(*line.split(":")) for line in LOCK.read_text().split()]
    _download(artifacts)
    for artifact in artifacts:
        (REPOSITORY / artifact.path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(LOCAL_REPOSITORY / artifact.path, REPOSITORY / artifact.path)
    project = Project.from_json(DESCRIPTION.read_text())
    for kotlin in filter(None, (unit.kotlin for unit in project.units)):
        archive_classes(kotlin)
    commands = {"run-tests": "run-tests.sh"}
    if not project.generate:
        commands |= {"mvn": "absent.sh", "gradle": "absent.sh"}
    for name, script in commands.items():
        Path(shutil.copyfile(FILES / script, f"/usr/local/bin/{name}")).chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser("provision", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("install")
    actions.add_parser("check", help="succeed if the registries answer")
    freezing = actions.add_parser("freeze")
    freezing.add_argument("tool", choices=["maven", "gradle"])
    freezing.add_argument("version", help="of the tool, which is used unless the toolchain has one")
    freezing.add_argument("--generate", action="store_true", help="let the toolchain's tool build the main code")
    freezing.add_argument(
        "--module",
        action="append",
        default=[],
        metavar="FOLDER",
        help="describe only this module, from the repository's root, and those that it needs (default: all)",
    )
    given = parser.parse_args()
    SCRATCH.mkdir(exist_ok=True)
    try:
        if given.action == "install":
            install()
        elif given.action == "check":
            _download([Artifact("junit", "junit", "4.13.2", extension="pom")])
        else:
            freeze(given.tool, given.version, given.module, generate=given.generate)
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.output or ''}{Path(error.cmd[0]).name} failed with status {error.returncode}.")


if __name__ == "__main__":
    main()

"""Detects the workspace to test, its features, and the Rust release to test it with."""

import re
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath

from legoflow_curator.domain.recipe import Recipe
from legoflow_curator.files import packaged
from legoflow_curator.grader import paths
from legoflow_curator.languages.ci.choice import all_jobs, chosen_job
from legoflow_curator.languages.origins import usable
from legoflow_curator.languages.rust import features, origins
from legoflow_curator.languages.rust.packages import Package
from legoflow_curator.languages.rust.skeleton import idle_git_dependencies, skeleton
from legoflow_curator.languages.rust.targets import tested
from legoflow_curator.sources.change import Change
from legoflow_curator.sources.git import Tree

OLDEST = 41
"""The first that reads today's lock files, and whose tests report their times."""
_FETCHES = 70
"""Earlier releases clone the registry's whole index, so a later cargo fetches for them."""
_FETCHER = "rust=1.72"
_SHARED_EVERY = 8
_MOST_BUILT_AHEAD = 12
_NIGHTLY = {"RUSTC_BOOTSTRAP": "1"}
_UNUSED = ("share/doc", "lib/gcc", "libexec/gcc", "bin/*-conda-*", "x86_64-conda-*", "aarch64-conda-*")
"""The manuals, and conda-forge's C compiler: Debian's links against Debian's libraries."""
_ENV = {
    "CARGO_HOME": "/opt/cargo",
    "CARGO_TARGET_DIR": f"{paths.BUILD}/target",
    "CARGO_PROFILE_DEV_DEBUG": "0",
    "CARGO_PROFILE_TEST_DEBUG": "0",
}


def detect(change: Change) -> Iterator[Recipe]:
    """First on a release that most of a year's commits share; then on that of its day; then with every feature."""
    packages = tested(change)
    roots = list(dict.fromkeys(package.workspace for package in packages))[:2]
    for root in usable(roots, lambda root: origins.foreign(Package(change.base, root.folder)) | origins.foreign(root)):
        members = [package for package in packages if package.workspace == root]
        wanted = {package: features.needed(change, package) for package in members}
        pinned = re.search(r"(?m)^\s*(?:channel\s*=\s*.)?1\.(\d+)", _toolchain_file(root))
        minor = int(pinned[1]) if pinned else _pinned_by_ci(change)
        exact = max(minor or release_of(change.pr.merged_at), _least_release(root), OLDEST)
        shared = exact if minor or exact == OLDEST else exact + -exact % _SHARED_EVERY
        yield _recipe(change, root, shared, wanted)
        yield _recipe(change, root, exact, wanted)
        yield _recipe(change, root, shared, {package: sorted(package.optional_features) for package in members})
        yield _recipe(change, root, max(shared, _FETCHES + 2), wanted)


def _pinned_by_ci(change: Change) -> int:
    """Beside `stable`, a number is only the oldest that the project supports."""
    job = chosen_job(change, "rust")
    numbers = [number[1] for number in job.numbers("rust") if len(number) > 1]
    return max(numbers) if numbers and len(numbers) == len(set(job.versions["rust"])) else 0


def _cfg_flags(change: Change) -> dict[str, str]:
    """The project's own switches that CI sets, and that the changed tests are compiled only under."""
    jobs = all_jobs(change.merged)
    known = {name for job in jobs for name in re.findall(r"--cfg[ =](\w+)", job.env.get("RUSTFLAGS", ""))}
    heads = (change.merged.text(path) for path in change.tests.paths if path.endswith(".rs"))
    conditions = " ".join(
        re.sub(r"not\([^)]*\)", "", found) for text in heads for found in re.findall(r"#!\[cfg\(([^]]*)", text)
    )
    names = sorted(known.intersection(re.findall(r"\w+", conditions)))
    return {"RUSTFLAGS": " ".join(["--cap-lints=warn", *(f"--cfg {name}" for name in names)])} if names else {}


def period_tree(change: Change, recipe: Recipe) -> Tree | None:
    """A lock file leaves the date no say."""
    is_locked = Package(change.merged, recipe.workdir).path("Cargo.lock") in change.merged
    return change.merged if script("freeze.sh") in recipe.freeze and not is_locked else None


def release_of(moment: datetime) -> int:
    """The minor version that was the newest. One comes every six weeks, and 1.70 came on 1 June 2023."""
    return 70 + (moment - datetime(2023, 6, 1, tzinfo=UTC)) // timedelta(weeks=6)


def amend(recipe: Recipe, log: str) -> Recipe | None:
    if "error[E0554]" in log and "RUSTC_BOOTSTRAP" not in recipe.env:
        return recipe.model_copy(update={"env": recipe.env | _NIGHTLY})
    if re.search(r"(?:tool|execute command)\W+c\+\+", log) and "g++" not in recipe.system_packages:
        return recipe.with_system_packages("g++")
    return None


def _toolchain_file(root: Package) -> str:
    folders = PurePosixPath(root.path("Cargo.toml")).parents
    names = (str(folder / name) for folder in folders for name in ("rust-toolchain", "rust-toolchain.toml"))
    return re.sub(r"#.*", "", next((root.tree.text(name) for name in names if name in root.tree), ""))


def _least_release(root: Package) -> int:
    manifests = "\n".join(root.tree.text(package.path("Cargo.toml")) for package in root.family)
    return max(map(int, re.findall(r"""(?m)^rust-version\s*=\s*["']1\.(\d+)""", manifests)), default=0)


def _recipe(change: Change, root: Package, minor: int, wanted: dict[Package, list[str]]) -> Recipe:
    options = [
        shlex.join([f"--manifest-path={package.path('Cargo.toml')}", f"--features={','.join(names)}"])
        for package, names in wanted.items()
    ]
    # Any fix has each test crate linked again, so it does not pay to build very many ahead.
    ahead = ["--lib" if len(package.test_crates) > _MOST_BUILT_AHEAD else "--tests" for package in wanted]
    builds = (f"cargo test --no-run {crates} {option} || true" for crates, option in zip(ahead, options, strict=True))
    home = f"workspace={shlex.quote(root.folder)}"
    return Recipe(
        toolchain=(f"rust<1.{minor + 1}",),
        tools=(_FETCHER,) if minor < _FETCHES else (),
        prune=_UNUSED,
        system_packages=("gcc", "libc6-dev", "pkg-config"),
        env=_ENV | _cfg_flags(change) | (_NIGHTLY if "nightly" in _toolchain_file(root) else {}),
        files=_files(change, root),
        freeze=(home, script("stand_ins.sh"), script("freeze.sh")),
        install=(home, script("stand_ins.sh"), script("install.sh"), *(f"warm {option}" for option in options)),
        build=(home, script("build.sh"), *builds),
        workdir=root.folder,
        runner="cargo",
        runner_options={"features": {package.name: names for package, names in wanted.items()}},
    )


def _files(change: Change, root: Package) -> dict[str, str]:
    """The solver starts from the buggy tree, so what that needs is frozen too."""
    buggy, lock = Package(change.base, root.folder), root.path("Cargo.lock")
    merged, earlier = skeleton(root), skeleton(buggy) if buggy.manifest else {}
    files = {f"merged/{path}": text for path, text in merged.items()}
    if earlier and (earlier != merged or change.base.read(lock) != change.merged.read(lock)):
        earlier |= {lock: change.base.text(lock)} if lock in change.base else {}
        files |= {f"earlier/{path}": text for path, text in earlier.items()}
    idle = sorted({*idle_git_dependencies(root), *idle_git_dependencies(buggy)})
    return files | {"idle.txt": "".join(f"{' '.join(entry)}\n" for entry in idle)}


def script(name: str) -> str:
    return packaged(f"languages/rust/scripts/{name}").read_text()

"""Copies what decides a project's dependencies, and nothing else, to /opt/deps/project. It runs on Debian's Python.

Usage, in the repository: freeze.py ROOT LOCK [lean] [builds]
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

OUT = Path("/opt/deps/project")
GROUPS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
KEPT = ("name", "private", "workspaces", "overrides", "resolutions", "pnpm", "peerDependenciesMeta", *GROUPS)
CHORES = re.compile(
    r"(.*[/-])?(eslint|prettier|stylelint|tslint|commitlint|markdownlint|semantic-release|typedoc)([/-].*)?"
    r"|@(eslint|typescript-eslint|stylistic|commitlint|changesets|semantic-release|biomejs|size-limit|arethetypeswrong)/.*"
    r"|(neo|semi|ts-)?standard|xo|jshint|jscs|oxlint|oxfmt|dprint|knip|publint|snazzy|husky|lint-staged|(.*/)?pre-commit"
    r"|simple-git-hooks|lefthook|np|release-it|standard-version|changelogen|bumpp|automd|size-limit|codecov|coveralls"
    r"|nyc|c8|@vitest/(ui|coverage-.*)|tsd|tstyche|dtslint|jsdoc|vitepress|@?storybook.*|cypress|puppeteer|karma.*"
)
BUNDLERS = re.compile(r"microbundle|unbuild|tsup|tsdown|bunchee|rollup.*|@rollup/.*|webpack(-cli)?|downlevel-dts")
ELSEWHERE = re.compile(r"(git[+:]|github:|https?:|[\w-]+/[\w.-]+(#|$)).*")
SETTINGS = re.compile(r"(legacy-peer-deps|auto-install-peers|.*hoist.*|node-linker|.*workspace-packages|dedupe.*) *=.*")
IMPORT = r"""(from|require\(|import\(?) *['"][@a-z][^'"]*"""
CODE = ("*.js", "*.jsx", "*.cjs", "*.mjs", "*.ts", "*.tsx", "*.cts", "*.mts")
ASIDE = (
    "*eslint*",
    "*prettier*",
    "*rollup*",
    "*webpack*",
    "build.config.*",
    "tsup.*",
    "*.test-d.*",
    "*.tst.*",
    "*bench*",
)


def git(*arguments: str) -> list[str]:
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace", check=False)
    return re.split(r"[\0\n]", done.stdout)[:-1]


def imported() -> set[str]:
    """The packages that source or tests name. Such a tool is no chore."""
    return packages(git("grep", "-hoIE", IMPORT, "--", *CODE, *(f":!{name}" for name in ASIDE)))


def packages(imports: list[str]) -> set[str]:
    return {found[1] for line in imports if (found := re.search(r"""['"]((@[^/]+/)?[^/]+)""", line))}


def manifests(root: Path) -> dict[Path, dict[str, Any]]:
    """The root's, and in a workspace all below it. The package manager knows which of them are members."""
    found = {root: json.loads((root / "package.json").read_bytes())}
    if "workspaces" in found[root] or (root / "pnpm-workspace.yaml").exists():
        for path in map(Path, git("ls-files", "-z", "--", f"{root}/*/package.json")):
            try:
                found[path.parent] = dict(json.loads(path.read_bytes()))
            except (ValueError, TypeError):
                print(f"Left out {path}, which is no JSON object.")
    return found


def trim(folder: Path, manifest: dict[str, Any], unwanted: set[str], *, versioned: bool) -> dict[str, Any]:
    kept = {key: manifest[key] for key in (*KEPT, *["version"] * versioned) if key in manifest}
    for group in GROUPS:
        for name, spec in list(kept.get(group, {}).items()):
            local = re.fullmatch(r"(?:file:|link:)(.*)|(\.\.?(?:/.*)?)", spec)
            target = folder / (local[1] or local[2] or ".") if local else None
            if target and target.is_file():
                copy(target)
            elif target or (group == "devDependencies" and name in unwanted):
                # A folder of the repository is linked when the source is there.
                del kept[group][name]
    return kept


def copy(path: Path) -> None:
    (OUT / path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, OUT / path)


def chores(found: dict[Path, dict[str, Any]], *, builds: bool) -> set[str]:
    specs = {name: spec for item in found.values() for name, spec in item.get("devDependencies", {}).items()}
    idle = {name for name in specs if CHORES.fullmatch(name) or ELSEWHERE.fullmatch(specs[name])}
    # An override may take its version from a dependency.
    cited = set(re.findall(r'"\$([^"]+)"', json.dumps(list(found.values()))))
    return (idle | {name for name in specs if BUNDLERS.fullmatch(name) and not builds}) - imported() - cited


def main(folder: str, lock: str, *flags: str) -> None:
    root = Path(folder)
    found = manifests(root)
    unwanted = chores(found, builds="builds" in flags) if "lean" in flags else set()
    for place, manifest in found.items():
        (OUT / place).mkdir(parents=True, exist_ok=True)
        trimmed = trim(place, manifest, unwanted, versioned=len(found) > 1)
        (OUT / place / "package.json").write_text(json.dumps(trimmed, indent=1))
    patches = git("ls-files", "-z", "--", f"{root}/patches/*.patch", f"{root}/.yarn/patches/*.patch")
    for path in (root / lock, root / "pnpm-workspace.yaml", root / ".pnpmfile.cjs", *map(Path, patches)):
        if path.is_file():
            copy(path)
    lines = (root / ".npmrc").read_text().splitlines() if (root / ".npmrc").is_file() else []
    (OUT / root / ".npmrc").write_text("".join(f"{line}\n" for line in lines if SETTINGS.fullmatch(line)))


if __name__ == "__main__":
    main(*sys.argv[1:])

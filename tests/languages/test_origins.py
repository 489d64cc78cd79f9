"""Detection only reads the repository, so none of these names or hosts is ever looked up."""

import json

import pytest
from packageurl.contrib.purl2url import get_download_url, get_repo_url
from packageurl.contrib.url2purl import purl_router

from legoflow_curator.domain.outcome import LOST_TO_ENVIRONMENT, Halt
from legoflow_curator.languages import load_language
from legoflow_curator.languages.node.scripts import redeclare
from legoflow_curator.languages.origins import host_of, is_public
from tests.support import shapes
from tests.support.history import History
from tests.support.tasks import change_of

pytestmark = pytest.mark.slow
HOST = "packages.acme.invalid"
INDEX = f"https://bot:s3cret@{HOST}/simple"
GIT = f"ssh://git@{HOST}/acme/core.git"
PUBLIC_INDEX = f"https://{host_of(get_repo_url('pkg:pypi/a@1'))}/simple"
PUBLIC_NPM = f"https://{host_of(get_download_url('pkg:npm/a@1'))}"
PUBLIC_MAVEN = f"https://{host_of(get_repo_url('pkg:maven/a/a@1'))}/maven2"

BARE = "[project]\nname = 'shapes'\n"
NEEDS = BARE + "dependencies = ['acme-core']\n"
POETRY = "[tool.poetry]\nname = 'shapes'\n[tool.poetry.dependencies]\n"
CRATE = '[package]\nname = "shapes"\nversion = "1.0.0"\n[dependencies]\n'
GO_MOD = f"module shapes.invalid/shapes\ngo 1.22\nrequire (\n\t{HOST}/acme-core v1.0.0\n)\n"
JAVA, JAVA_TEST = "src/main/java/A.java", "src/test/java/ATest.java"
PROJECTS = {
    "py": (shapes.FILES, shapes.FIX),
    "js": ({"a.js": "exports.a = 1"}, {"a.js": "exports.a = 2", "test/a.test.js": "require('node:test')('a', () => {})"}),
    "go": ({"a.go": "package a\nvar A = 1"}, {"a.go": "package a\nvar A = 2", "a_test.go": "package a\nfunc TestA(t *testing.T) {}"}),
    "rust": ({"src/lib.rs": "pub const A: u8 = 1;"}, {"src/lib.rs": "pub const A: u8 = 2;", "tests/a.rs": "#[test]\nfn a() {}"}),
    "java": ({JAVA: "class A { int a = 1; }"}, {JAVA: "class A { int a = 2; }", JAVA_TEST: "class ATest { @Test void a() {} }"}),
    "c": ({"a.c": "int a = 1;"}, {"a.c": "int a = 2;", "tests/test_a.c": "int main(void) { return 0; }"}),
}  # fmt: skip


def detect(tmp_path, language, files, log=None, fix=None):
    """The recipes, or with `log` what the first is amended to."""
    start, usual = PROJECTS[language]
    history = History(tmp_path / "shapes", start | files)
    history.squash(1, "Fix", usual | (fix or {}))
    with change_of(history, 1) as change:
        recipes = list(load_language(language).recipes(change))
        return recipes if log is None else load_language(language).amend(change, recipes[0], log)


def package(**fields):
    return {"package.json": json.dumps({"name": "shapes", **fields})}


def npm_lock(hosts, integrity=True):
    entries = {
        f"node_modules/{name}": {"resolved": f"{host}/{name}/-/{name}-1.0.0.tgz"} | ({"integrity": "sha512-0"} if integrity else {})
        for name, host in hosts.items()
    }  # fmt: skip
    return {"package-lock.json": json.dumps({"packages": entries})}


def pom(extra, group="com.acme", version="1"):
    dependency = f"<groupId>{group}</groupId><artifactId>acme-core</artifactId><version>{version}</version>"
    return {"pom.xml": f"<project xmlns='urn:pom'><groupId>s</groupId><artifactId>s</artifactId><dependencies><dependency>{dependency}</dependency></dependencies>{extra}</project>"}  # fmt: skip


def repository(address, extra="", kind="repositories"):
    return f"<{kind}><repository><url>{address}</url>{extra}</repository></{kind}>"


PLAIN = package(dependencies={"acme-core": "1"})
SCOPED = package(dependencies={"@acme/acme-core": "1"})
GRADLE = "dependencies { implementation 'com.acme:acme-core:1' }\n"
FOREIGN = {
    "py url": {"pyproject.toml": BARE + f"dependencies = ['acme-core @ git+{GIT}']"},
    "py url with a token": {"pyproject.toml": BARE + f"dependencies = ['acme-core @ https://{HOST}/a.whl?token=s3cret']"},
    "py revision": {"pyproject.toml": BARE + f"dependencies = ['acme-core @ git+{INDEX}.git@release/1']"},
    "py build requirement": {"pyproject.toml": BARE + f"[build-system]\nrequires = ['acme-core @ git+{GIT}']"},
    "py editable": {"pyproject.toml": NEEDS, "requirements-dev.txt": f"-e git+{GIT}#egg=acme_core"},
    "py index": {"pyproject.toml": NEEDS, "requirements.txt": f"--index-url {INDEX}"},
    "py extra index": {"pyproject.toml": NEEDS, "requirements-test.txt": "-r more.txt", "more.txt": f"--extra-index-url={INDEX}"},
    "py links": {"pyproject.toml": None, "requirements.txt": f"-f {INDEX}\nacme-core"},
    "py constraints": {"pyproject.toml": NEEDS, "constraints.txt": f"-i {INDEX}"},
    "py pip.conf": {"pyproject.toml": NEEDS, "pip.conf": f"[global]\nextra-index-url =\n  {PUBLIC_INDEX}\n  {INDEX}\n"},
    "py uv.toml": {"pyproject.toml": NEEDS, "uv.toml": f"[[index]]\nurl = '{INDEX}'"},
    "py uv source": {"pyproject.toml": NEEDS + f"[tool.uv.sources]\nacme_core = {{git = '{GIT}'}}"},
    "py uv explicit index": {"pyproject.toml": NEEDS + f"[tool.uv]\nsources.acme-core.index = 'a'\nindex = [{{name = 'a', url = '{INDEX}', explicit = true}}]"},
    "py uv.lock": {"pyproject.toml": NEEDS, "uv.lock": f"[[package]]\nname = 'acme-core'\nsource = {{registry = '{INDEX}'}}"},
    "py poetry git": {"pyproject.toml": POETRY + f"acme-core = {{git = '{GIT}'}}"},
    "py poetry source": {"pyproject.toml": POETRY + f"acme-core = '^1'\n[[tool.poetry.source]]\nname = 'a'\nurl = '{INDEX}'"},
    "py poetry.lock": {"pyproject.toml": NEEDS, "poetry.lock": f"[[package]]\nname = 'acme-core'\n[package.source]\nurl = '{INDEX}'"},
    "py pdm": {"pyproject.toml": NEEDS + f"[[tool.pdm.source]]\nname = 'a'\nurl = '{INDEX}'"},
    "py Pipfile": {"pyproject.toml": NEEDS, "Pipfile": f"[packages]\nacme-core = {{git = '{GIT}'}}"},
    "py tox variable": {"pyproject.toml": NEEDS, "tox.ini": f"[testenv]\nsetenv =\n  PIP_INDEX_URL = {INDEX}"},
    "py tox command": {"pyproject.toml": NEEDS, "tox.ini": f"[testenv]\ninstall_command = pip install -i {INDEX} {{packages}}"},
    "py dependency_links": {"pyproject.toml": None, "setup.py": f"setup(name='shapes', install_requires=['acme-core'], dependency_links=['{INDEX}'])"},
    "py computed": {"pyproject.toml": None, "setup.py": "setup(name='shapes', install_requires=read())", "requirements.txt": f"-i {INDEX}\nacme-core"},
    "py extra of a computed project": {"pyproject.toml": None, "setup.py": "setup(name='shapes', install_requires=read(), extras_require={'test': ['acme-core']})", "requirements.txt": "pytest", "pip.conf": f"[global]\nindex-url = {INDEX}"},
    "py of a sibling": {"pyproject.toml": BARE + "dependencies = ['base']", "base/pyproject.toml": f"[project]\nname = 'base'\ndependencies = ['acme-core @ git+{GIT}']"},
    "py used by tests": {"pyproject.toml": BARE + f"[dependency-groups]\ntest = ['acme-core @ git+{GIT}']", "tests/conftest.py": "from acme.core import x"},
    "js npmrc": PLAIN | {".npmrc": f"registry={INDEX}\n//{HOST}/:_authToken=s3cret"},
    "js scope": SCOPED | {".npmrc": f"@acme:registry = {INDEX}"},
    "js yarnrc": SCOPED | {".yarnrc": f'"@acme:registry" "{INDEX}"'},
    "js berry": SCOPED | {".yarnrc.yml": f"npmScopes:\n  acme:\n    npmRegistryServer: {INDEX}"},
    "js pnpm": SCOPED | {"pnpm-workspace.yaml": f"registries:\n  '@acme': https://{HOST}"},
    "js alias": package(dependencies={"acme-core": "npm:@acme/core@1"}) | {".npmrc": f"@acme:registry={INDEX}"},
    "js override": package(overrides={"acme-core": "npm:@acme/core@1"}) | {".npmrc": f"@acme:registry={INDEX}"},
    "js ssh": package(dependencies={"acme-core": f"git+{GIT}"}),
    "js token": package(dependencies={"acme-core": f"git+https://s3cret@{HOST}/core.git"}),
    "js tarball": package(dependencies={"acme-core": f"https://{HOST}/acme-core/-/acme-core-1.tgz"}),
    "js lock": PLAIN | npm_lock({"acme-core": INDEX, "ms": PUBLIC_NPM}),
    "js indirect": package() | npm_lock({"acme-core": INDEX}),
    "js mirror with no hash": PLAIN | npm_lock({"acme-core": INDEX, "ms": INDEX}, integrity=False),
    "js yarn.lock": PLAIN | {"yarn.lock": f'acme-core@1:\n  resolved "{INDEX}/acme-core/-/acme-core-1.tgz"\n'},
    "js pnpm lock": PLAIN | {"pnpm-lock.yaml": f"packages:\n  a:\n    resolution: {{tarball: {INDEX}/acme-core/-/acme-core-1.tgz}}\n"},
    "js sibling": PLAIN | {"core/package.json": json.dumps({"name": "acme-core", "publishConfig": {"registry": INDEX}})},
    "js member that pnpm fetches": SCOPED | {".npmrc": f"@acme:registry={INDEX}", "pnpm-workspace.yaml": "packages: [core]", "core/package.json": '{"name": "@acme/acme-core"}', "pnpm-lock.yaml": "packages:\n  '@acme/acme-core@1.0.0': {}"},
    "js used by tests": package(devDependencies={"@acme/acme-core": "1"}) | {".npmrc": f"@acme:registry={INDEX}", "test/help.js": "require('@acme/acme-core')"},
    "go Makefile": {"go.mod": GO_MOD, "Makefile": "export GOPRIVATE := other.invalid,*.acme.invalid"},
    "go workflow": {"go.mod": GO_MOD, ".github/workflows/ci.yml": f"env:\n  GOPRIVATE: '{HOST}/*'"},
    "go outside": {"go.mod": GO_MOD + f"replace {HOST}/acme-core => ../{HOST}"},
    "rust registry": {"Cargo.toml": CRATE + 'acme-core = {version = "1", registry = "a"}', ".cargo/config.toml": f'registries.a.index = "{INDEX}"'},
    "rust replacement": {"Cargo.toml": CRATE + 'acme-core = "1"', ".cargo/config.toml": f'source.crates-io.replace-with = "a"\nsource.a.registry = "{INDEX}"'},
    "rust patch in settings": {"Cargo.toml": CRATE + 'acme-core = "1"', ".cargo/config": f'patch.crates-io.acme-core.git = "{GIT}"'},
    "rust ssh": {"Cargo.toml": CRATE + f'acme-core.git = "{GIT}"'},
    "rust token": {"Cargo.toml": CRATE + f'[patch.crates-io]\nacme-core.git = "{INDEX}"'},
    "java repository": pom(f"<properties><at>{INDEX}</at></properties>" + repository("${at}")),
    "java snapshot": pom(repository(INDEX, "<releases><enabled>false</enabled></releases>"), version="1-SNAPSHOT"),
    "java mirror": pom("") | {".mvn/settings.xml": f"<settings><mirrors><mirror><url>{INDEX}</url></mirror></mirrors></settings>"},
    "java gradle": {"build.gradle": GRADLE + f"repositories {{ maven {{ credentials {{ username 'a' }}\n url '{INDEX}' }} }}"},
    "java kotlin": {"build.gradle.kts": GRADLE, "settings.gradle.kts": f'repositories {{ maven("{INDEX}") }}'},
}  # fmt: skip
HARMLESS = {
    "py public index": {"pyproject.toml": NEEDS, "requirements.txt": f"-i {PUBLIC_INDEX}"},
    "py docs": {"pyproject.toml": NEEDS + f"[project.optional-dependencies]\ndocs = ['theme @ git+{GIT}']", "requirements-docs.txt": f"-i {INDEX}\nother"},
    "py linter": {"pyproject.toml": NEEDS + f"[dependency-groups]\ndev = ['house-rules @ git+{GIT}']"},
    "py windows": {"pyproject.toml": BARE + f"""dependencies = ['acme-core', 'win @ git+{GIT} ; sys_platform == "win32"']"""},
    "py unused index": {"pyproject.toml": NEEDS + f"[[tool.uv.index]]\nurl = '{INDEX}'\nexplicit = true"},
    "py lock says public": {"pyproject.toml": NEEDS, "uv.toml": f"[[index]]\nurl = '{INDEX}'", "uv.lock": f"[[package]]\nname = 'acme-core'\nsource.registry = '{PUBLIC_INDEX}'"},
    "js public": PLAIN | {".npmrc": f"registry={PUBLIC_NPM}/\n@other:registry={INDEX}"},
    "js git": package(dependencies={"acme-core": f"git+https://{HOST}/core.git"}),
    "js member": package(dependencies={"@acme/core": "1"}, workspaces=["core"]) | {".npmrc": f"@acme:registry={INDEX}", "core/package.json": '{"name": "@acme/core"}'},
    "go variable": {"go.mod": GO_MOD, "Makefile": f"GOPRIVATE={HOST}/$(OWNER)"},
    "go other owner": {"go.mod": GO_MOD, "Makefile": f"GOPRIVATE={HOST}/other"},
    "go vendored": {"go.mod": GO_MOD, "Makefile": f"GOPRIVATE={HOST}", "vendor/modules.txt": ""},
    "go replaced by a folder": {"go.mod": GO_MOD + f"replace {HOST}/acme-core => ./core", "Makefile": f"GOPRIVATE={HOST}"},
    "rust unused registry": {"Cargo.toml": CRATE + 'acme-core = "1"', ".cargo/config.toml": f'registries.a.index = "{INDEX}"'},
    "java public": pom(repository(PUBLIC_MAVEN)),
    "java well-known group": pom(repository(INDEX), group="org.junit.jupiter"),
    "java snapshots only": pom(repository(INDEX, "<releases><enabled>false</enabled></releases>")),
    "java plugins": pom(repository(INDEX, kind="pluginRepositories")),
    "java publishing": {"build.gradle": GRADLE + f"publishing {{ repositories {{ maven {{ url '{INDEX}' }} }} }}"},
}  # fmt: skip


@pytest.mark.parametrize("case", FOREIGN)
def test_a_needed_dependency_from_elsewhere_stops_detection_and_is_named_without_credentials(tmp_path, case):
    with pytest.raises(Halt) as stop:
        detect(tmp_path, case.split()[0], FOREIGN[case])
    assert stop.value.reason == "dependency-origin" and stop.value.reason in LOST_TO_ENVIRONMENT
    assert all(part in stop.value.detail for part in ("acme-core", HOST, "Save a recipe"))
    assert "s3cret" not in stop.value.detail


@pytest.mark.parametrize("case", HARMLESS)
def test_an_origin_that_is_public_honoured_or_unneeded_costs_nothing_and_reaches_no_recipe(tmp_path, case):
    recipes = detect(tmp_path, case.split()[0], HARMLESS[case])
    assert recipes and not any(HOST in recipe.model_dump_json() for recipe in recipes)
    for recipe in recipes if case.startswith("py") else []:
        assert set(recipe.files["requirements.in"].split()) - {"setuptools", "wheel"} == {"acme-core", "pytest"}


def test_every_download_host_of_npm_is_public_and_a_look_alike_is_not():
    routes = [route for route in purl_router.route_map if "://registry." in route and route.count("*") == 1]
    others = [route.replace("?", "") for route in routes]
    assert others and all(is_public("npm", address) for address in (PUBLIC_NPM, *others))
    assert not is_public("npm", f"{PUBLIC_NPM}.{HOST}")
    assert not is_public("pypi", f"https://{HOST}/{host_of(PUBLIC_INDEX)}/simple")


def test_a_foreign_extra_that_a_changed_test_imports_is_the_reason(tmp_path):
    files = {"pyproject.toml": BARE + f"[project.optional-dependencies]\nfast = ['acme-core @ git+{GIT}']"}
    with pytest.raises(Halt, match="acme-core"):
        detect(tmp_path, "py", files, fix={shapes.TESTS: "import acme_core\n" + shapes.NEW_TEST})


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": NEEDS},
        {"pyproject.toml": NEEDS + "[tool.uv.sources]\nacme-core = {workspace = true}"},
        {"pyproject.toml": POETRY + "acme-core = {path = 'libs/core'}"},
        {"pyproject.toml": BARE, "requirements-test.txt": "-e ./libs/core"},
        {"pyproject.toml": BARE + "[dependency-groups]\ntest = ['-e file:///${PROJECT_ROOT}/libs/core']"},
    ],
)
def test_a_python_package_of_the_same_repository_comes_from_the_tree(tmp_path, files):
    sibling = {"libs/core/pyproject.toml": "[project]\nname = 'acme-core'\ndependencies = ['idna']"}
    recipes = detect(tmp_path, "py", files | sibling)
    assert "idna" in recipes[0].files["requirements.in"] and "cd libs/core" in recipes[0].build[0]
    assert not any("acme" in recipe.files["requirements.in"] for recipe in recipes)


def test_a_missing_module_is_installed_only_where_it_is_declared_as_public_or_well_known(tmp_path):
    files = {"pyproject.toml": BARE + f"[project.optional-dependencies]\nx = ['rare']\ndocs = ['rich @ git+{GIT}']"}
    log = "".join(f"No module named '{name}'\n" for name in ("acme_core", "rare", "rich", "numpy"))
    wanted = detect(tmp_path, "py", files, log).files["requirements.in"].split()
    assert set(wanted) == {"pytest", "setuptools", "wheel", "rare", "numpy"}


def test_a_private_linter_is_taken_out_before_any_variant_resolves(tmp_path):
    files = package(devDependencies={"@acme/rules": "1", "ms": "2"}) | {".npmrc": f"@acme:registry={INDEX}"}
    recipes = detect(tmp_path, "js", files | {".eslintrc.js": "require('@acme/rules')"})
    assert all("redeclare.py" in recipe.freeze[0] for recipe in recipes)
    assert resolved_manifest(tmp_path, recipes[0])["devDependencies"] == {"ms": "2"}


def resolved_manifest(tmp_path, recipe):
    (tmp_path / "listed.json").write_text(recipe.files["redeclare.json"])
    redeclare.main(str(tmp_path / "listed.json"), str(tmp_path / "shapes"))
    return json.loads((tmp_path / "shapes/package.json").read_text())


def test_a_public_package_that_the_fix_drops_is_still_installed(tmp_path):
    before = package(dependencies={"@acme/core": "1", "ms": "^2", "rfdc": "1"}) | {".npmrc": f"@acme:registry={INDEX}"}
    recipe = detect(tmp_path, "js", before, fix=package(dependencies={"rfdc": "2"}))[0]
    assert resolved_manifest(tmp_path, recipe)["dependencies"] == {"ms": "^2", "rfdc": "2"}


def test_a_public_distribution_that_the_fix_drops_is_still_installed(tmp_path):
    before = {"pyproject.toml": BARE + f"dependencies = ['six', 'idna<3', 'acme-core @ git+{GIT}']"}
    recipe = detect(tmp_path, "py", before, fix={"pyproject.toml": BARE + "dependencies = ['idna>=3']"})[0]
    assert set(recipe.files["requirements.in"].split()) == {"pytest", "setuptools", "wheel", "six", "idna>=3"}


@pytest.mark.parametrize(
    ("host", "unlocked"), [(PUBLIC_NPM, True), (f"https://{HOST}", False)], ids=["public", "mirror"]
)
def test_a_lock_made_with_a_mirror_is_used_and_never_dropped(tmp_path, host, unlocked):
    recipes = detect(tmp_path, "js", PLAIN | npm_lock({"acme-core": host, "ms": host}))
    assert any("freeze.py . none" in "".join(recipe.freeze) for recipe in recipes) is unlocked


@pytest.mark.parametrize(
    ("name", "path", "swapped"),
    [("googletest", "google/googletest", True), ("googletest", "acme/fork", False), ("fmt", "acme/fmt", False)],
)
def test_debian_stands_in_only_for_an_upstream_test_framework(tmp_path, name, path, swapped):
    files = {"CMakeLists.txt": f"project(a)\nFetchContent_Declare({name} GIT_REPOSITORY https://{HOST}/{path}.git)"}
    amended = detect(tmp_path, "c", files, f"Build step for {name} failed: 2")
    assert (amended is not None and "TRY_FIND_PACKAGE" in amended.build[0]) is swapped

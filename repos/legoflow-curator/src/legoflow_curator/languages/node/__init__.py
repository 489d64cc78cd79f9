"""JavaScript and TypeScript: npm, pnpm and yarn projects, alone or in a workspace."""

from legoflow_curator.domain.languages import Profile

_RUNNERS = {
    "jest": f"{__name__}.grading:Jest",
    "vitest": f"{__name__}.grading:Vitest",
    "mocha": f"{__name__}.grading:Mocha",
    "node-test": f"{__name__}.grading:NodeTest",
    "tap": f"{__name__}.grading:Tap",
    "tape": f"{__name__}.grading:Tape",
    "jasmine": f"{__name__}.grading:Jasmine",
    "ava": f"{__name__}.grading:Ava",
}

JAVASCRIPT = Profile(
    language=f"{__name__}.language:JavaScript",
    runners=_RUNNERS,
    layout=f"{__name__}.layout:NodeLayout",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    test_files=(
        r"(.*[._-])?(test|test-d)\.[cm]?[jt]sx?|.*\.spec\.[cm]?[jt]sx?|tests\.[cm]?[jt]s|.*\.snap",
        r"(jest|vitest|ava)\.(config|setup|workspace)\.\w+|\.mocharc(\.\w+)?|\.taprc|setupTests\.\w+",
    ),
    manifests=(r"package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|[tj]sconfig.*\.json",),
    license_keys={"package.json": ("license", "license.type")},
    superset="typescript",
    shared_endings=(".d.ts",),
)
TYPESCRIPT = Profile(
    language=f"{__name__}.language:TypeScript",
    runners=_RUNNERS,
    layout=f"{__name__}.layout:NodeLayout",
    suffixes=(".ts", ".tsx", ".mts", ".cts"),
)

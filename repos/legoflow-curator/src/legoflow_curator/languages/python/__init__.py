"""Python: setuptools, hatch, flit, poetry and pdm projects, tested with pytest or unittest."""

from legoflow_curator.domain.languages import Profile

PYTHON = Profile(
    language=f"{__name__}.language:Python",
    runners={"pytest": f"{__name__}.grading:Pytest", "django": f"{__name__}.grading:Django"},
    layout=f"{__name__}.layout:PythonLayout",
    suffixes=(".py", ".pyi", ".pyx", ".pxd"),
    test_files=(r"test_.*\.py|.*_tests?\.py|tests\.py", r"conftest\.py|\.?pytest\.(ini|toml)"),
    manifests=(
        r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|noxfile\.py|MANIFEST\.in|Pipfile",
        r".*(requirements|constraints).*\.(txt|in)",
    ),
    manifest_paths=(r"(?s:.*/)?requirements/[^/]*\.(txt|in)",),
    license_keys={"pyproject.toml": ("project.license", "project.license.text", "tool.poetry.license")},
    wraps=("c", "cpp"),
    package_files=("setup.py", "pyproject.toml"),
)

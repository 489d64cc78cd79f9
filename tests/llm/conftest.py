import pytest

from tests.support.models import scrub_environment


@pytest.fixture(autouse=True)
def _no_login_of_the_machine(monkeypatch, tmp_path):
    scrub_environment(monkeypatch, tmp_path / "home")

from legoflow_curator.files import packaged
from tests.support.cli import curator


def test_init_never_loses_a_config(tmp_path):
    config, template = tmp_path / "config.yaml", packaged("config/config.yaml").read_text()
    curator(tmp_path, "init")
    assert config.read_text() == template

    config.write_text("broken: [")
    assert "--force" in curator(tmp_path, "init").stdout
    assert config.read_text() == "broken: ["

    curator(tmp_path, "init", "--force")
    assert config.read_text() == template
    assert (tmp_path / "config.yaml.1.bak").read_text() == "broken: ["

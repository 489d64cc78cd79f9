import pytest

from legoflow_curator.domain.outcome import Halt
from legoflow_curator.environments.context import snapshot
from legoflow_curator.sources.git import Repo, Tree
from tests.support.history import History


def test_a_clone_that_lacks_a_file_is_refused_with_its_name_and_the_remedy(tmp_path):
    History(tmp_path / "shop", {"logo.psd": "large", "empty.py": ""})
    tree = Tree(Repo(tmp_path / "shop"), "HEAD")
    blob = tree.entries["logo.psd"].blob
    (tmp_path / "shop/.git/objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(Halt, match=r"lacks the content of logo\.psd\. Use a full clone"):
        snapshot(Tree(tree.repo, "HEAD"))

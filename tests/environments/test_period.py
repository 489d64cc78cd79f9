"""Which dependencies may stand in for a pull request's own."""

import json
from datetime import UTC, datetime

import pytest

from legoflow_curator.domain.limits import Limits
from legoflow_curator.environments.period import shared_moment
from legoflow_curator.languages import detection
from legoflow_curator.sources.parcel import Parcel
from legoflow_curator.sources.resolver import Sources
from legoflow_curator.triage.stage import triage
from legoflow_curator.workspace import Workspace
from tests.support.history import REPORT, History
from tests.support.tasks import change_of


def manifest(**packages):
    return {"package.json": json.dumps({"name": "sums", "scripts": {"test": "mocha"}, "devDependencies": packages})}


def project(folder, later):
    history = History(
        folder / "sums",
        manifest(mocha="^10.1.0") | {"index.js": "exports.sum = 0;\n"},
        datetime(2024, 3, 1, tzinfo=UTC),
    )
    history.now = datetime(2024, 5, 5, tzinfo=UTC)
    history.commit("Update", manifest(**later))
    history.squash(
        1, "Fix the sum", {"index.js": "exports.sum = 1;\n", "test/sum.js": "it('sums', () => {});\n"}, REPORT
    )
    return history


@pytest.mark.parametrize(
    ("later", "shared"),
    [({"mocha": "^10.4.0"}, True), ({"mocha": "^11.0.0"}, False), ({"mocha": "^10.1.0", "chai": "^4.0.0"}, False)],
)
def test_the_quarters_first_packages_serve_until_one_is_added_or_a_major_version_moves(tmp_path, later, shared):
    with change_of(project(tmp_path, later), 1) as change:
        moment = shared_moment(change, detection.detect(change)[0])
        assert bool(moment) == shared
        if moment:
            assert (moment.stamp, "10.1.0" in moment.tree.text("package.json")) == ("2024-04-01T00:00:00Z", True)


def test_a_node_with_no_history_finds_the_same_tree(tmp_path):
    history, sources = project(tmp_path, {"mocha": "^10.4.0"}), Sources(Workspace(tmp_path / "workspace"))
    parcel = Parcel.of(*sources.get(sources.ref(str(history.path), 1))).open(tmp_path / "node")
    with triage(*parcel.get(None), Limits()) as change:
        assert change.at_period_start.name == history.git("rev-parse", "main~2")

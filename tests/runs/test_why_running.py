"""`why` on a pull request that is being worked on."""

from legoflow_curator.clock import Clock
from legoflow_curator.domain.outcome import Status
from legoflow_curator.domain.pull import PullRef
from legoflow_curator.runs.explain import explain
from legoflow_curator.runs.ledger import Ledger
from legoflow_curator.workspace import Workspace


def test_it_shows_what_is_being_done(tmp_path):
    workspace, ref = Workspace(tmp_path), PullRef("acme/shapes", 1)
    ledger, clock = Ledger(workspace.state), Clock(live_log=workspace.live_log(ref.task_id))
    with ledger.open_run() as run:
        ledger.enqueue([ref])
        ledger.mark(ref.task_id, Status.RUNNING, run, "probe")
        clock.enter("probe")
        clock.note("Running the changed tests.")
        lines = explain(workspace, ref.task_id)["log_tail"].splitlines()
    assert [line.partition("] ")[2] for line in lines] == ["Stage: probe", "Running the changed tests."]

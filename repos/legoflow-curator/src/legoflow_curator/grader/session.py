"""One rebuild and run of the tests."""

import resource
import time
from dataclasses import replace

from . import paths
from .generated import regenerate, settings_kept
from .report import Breakage, Report, clip
from .runner import Runner
from .seal import Seal
from .shell import Shell, TooLarge
from .spec import Spec
from .submission import hidden_tests, tracked_paths

MAX_LOG = 200_000


def run_tests(spec: Spec, runner: Runner, *, rebuild: bool) -> Report:
    started, cpu_before = time.monotonic(), _cpu_seconds()
    shell = Shell(spec)
    try:
        failure = (regenerate(runner, shell) or _rebuild(spec, runner, shell)) if rebuild else None
        failure = failure or _start_services(spec, shell)
        report = Report.of([failure] if failure else runner.run(shell))
    except TooLarge as error:
        report = Report.of([Breakage("crash", str(error))])
    finally:
        shell.close()
    report = report.renamed(spec.loose)
    if named := set(spec.tests):
        report = replace(report, results={test: result for test, result in report.results.items() if test in named})
    late = [Breakage("timeout", f"The run did not end within {spec.timeout:.0f} s.")] if shell.timed_out else []
    return replace(
        report,
        # A compiler that was cut off looks like one that failed, so the timeout is the only cause that is kept.
        broken=late or report.broken,
        log=clip("\n".join(shell.log), MAX_LOG),
        seconds=time.monotonic() - started,
        cpu_seconds=_cpu_seconds() - cpu_before,
        peak_mb=resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024,
    )


def _rebuild(spec: Spec, runner: Runner, shell: Shell) -> Breakage | None:
    if not spec.rebuild:
        return None
    guarded = [*hidden_tests(spec), *spec.parts, *filter(spec.conventions.is_test, tracked_paths())]
    seal = Seal(lambda: guarded)
    with settings_kept(runner):
        done = shell.run("\n".join(spec.rebuild))
        return Breakage("compile", done.output) if done.code else seal.broken()


def _start_services(spec: Spec, shell: Shell) -> Breakage | None:
    """They end with the run, as all of the solver's processes do."""
    if not spec.services:
        return None
    done = shell.run([f"/usr/local/bin/{paths.START_SERVICES}"])
    return Breakage("crash", f"The services did not start.\n{done.output}") if done.code else None


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime

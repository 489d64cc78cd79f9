"""Where things are inside a task's container."""

from pathlib import Path

APP = Path("/app")
"""All of it is put back as the image had it before tests run, but for the solver's source changes."""
SOURCE = APP / "src"
BUILD = APP / "build"
DEPS = Path("/opt/deps")
TOOLCHAIN = Path("/opt/toolchain")
TOOLS = Path("/opt/tools")
CACHE = Path("/opt/cache")
"""For content-addressed caches that tools must be able to write. Shared between tasks' images, and not put back."""
PRISTINE = Path("/opt/curator/pristine")
"""A copy of /app as it was built, which only root can reach."""
TRACKED = Path("/opt/curator/tracked")
TESTS = Path("/tests")
LOGS = Path("/logs/verifier")

USER = "solver"
PATH = f"{TOOLCHAIN}/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
START_SERVICES = "start-services"

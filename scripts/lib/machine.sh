# shellcheck shell=bash
# What the set-up scripts source: all the steps, and their order.

. "$ROOT/scripts/lib/common.sh"
. "$ROOT/scripts/lib/python.sh"
. "$ROOT/scripts/lib/docker.sh"

# set_up_python [EXTRA]
set_up_python() {
  need git git
  # Any Python that can run pip is able to fetch a newer one.
  if ! environment_is_current "${1:-}" && ! can_fetch_python; then
    install_packages python3 python3-venv ca-certificates || true
  fi
  ensure_environment "${1:-}"
}

can_fetch_python() {
  have uv || have micromamba || have conda || python3 -c 'import ensurepip' 2>/dev/null || python3 -c 'import pip' 2>/dev/null
}

# set_up_docker [OPTION...]: the options go to `legoflow-curator setup`.
set_up_docker() {
  ensure_engine
  ensure_base_image "$@"
  ensure_compose || say "Going on without Docker Compose. Curator works without it; 'harbor run' does not."
}

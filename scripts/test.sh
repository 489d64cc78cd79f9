#!/usr/bin/env bash
# Usage: scripts/test.sh [--yes] [--quick | --extended] [PYTEST ARGUMENTS]
#
# Sets this machine up, then runs the linters, the type checker and the tests.
#
#   --yes       Install and start system-wide things without asking.
#   --quick     Leave out the tests marked docker or slow. No Docker engine is needed.
#   --extended  Run only the tests marked extended, which every other run leaves out.
set -euo pipefail
ROOT=$(CDPATH='' cd -P -- "$(dirname -- "$0")/.." && pwd)
. "$ROOT/scripts/lib/machine.sh"
cd "$ROOT"

quick=false tier='not extended'
options=(-n 2 --dist loadfile)
for argument in "$@"; do
  case "$argument" in
    -y | --yes) ASSUME_YES=true ;;
    --quick) quick=true tier='not docker and not slow and not extended' ;;
    --extended) tier=extended ;;
    -h | --help) print_help && exit ;;
    *) options+=("$argument") ;;
  esac
done

set_up_python dev
need npm npm
if ! $quick; then
  set_up_docker
  need docker-registry docker-registry
  [ "$tier" != extended ] || need slirp4netns slirp4netns
  have chromium-browser || have google-chrome || need chromium chromium
fi

export PATH=$ENV_DIR/bin:$PATH HARBOR_TELEMETRY=off RAY_USAGE_STATS_ENABLED=0 LITELLM_LOCAL_MODEL_COST_MAP=True
failed=
check() {
  say "== $*"
  "$@" || failed="$failed $1"
}

lint_shell() {
  find . \( -name .git -o -name .venv -o -name node_modules -o -path ./artifacts \) -prune -o -type f \
    \( -name '*.sh' -o -path ./scripts/curator -o -path ./.ci/run \) -exec shellcheck --external-sources {} +
}

check ruff check .
check ruff format --check .
check mypy
check lint-imports
check lint_shell
check pytest -m "$tier" "${options[@]}"
[ -z "$failed" ] || fail "These checks failed:$failed"

#!/usr/bin/env bash
# Usage: plugin.sh DATA COMMAND [ARGUMENT...]
#
# What the skills run. The environment is kept in DATA, the plugin's data folder, which outlasts an update.
# COMMAND is one of legoflow-curator's, or `machine`, which runs scripts/setup.sh.
set -euo pipefail
ROOT=$(CDPATH='' cd -P -- "$(dirname -- "$0")/.." && pwd)
. "$ROOT/scripts/lib/common.sh"
. "$ROOT/scripts/lib/python.sh"

[ $# -ge 2 ] || bad_usage "give the plugin's data folder and a command"
case "$1" in /*) ;; *) bad_usage "the plugin's data folder must be an absolute path" ;; esac

# A checkout that is loaded with --plugin-dir may have an environment already.
if [ -z "${CURATOR_ENV:-}" ] && ! environment_is_current; then
  export CURATOR_ENV=$1/env
fi
# What Curator prints as the next command must work in a terminal, where CURATOR_ENV is not set.
export CURATOR_COMMAND=${CURATOR_ENV:-$ENV_DIR}/bin/legoflow-curator
if [ "$2" = machine ]; then
  exec "$ROOT/scripts/setup.sh" "${@:3}" </dev/null
fi
exec "$ROOT/scripts/forward.sh" "${@:2}"

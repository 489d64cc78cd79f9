#!/usr/bin/env bash
# Usage: scripts/setup.sh [--yes] [--engine-only]
#
# Gets Python 3.12, Curator's environment, a Docker engine and the base image. What is there already is kept.
#
#   --yes          Install and start system-wide things without asking.
#   --engine-only  Set up only the Python environment: nothing system-wide, and no questions.
#
# The environment is .venv in the checkout, or the folder that CURATOR_ENV names.
set -euo pipefail
ROOT=$(CDPATH='' cd -P -- "$(dirname -- "$0")/.." && pwd)
. "$ROOT/scripts/lib/machine.sh"

engine_only=false
for argument in "$@"; do
  case "$argument" in
    -y | --yes) ASSUME_YES=true ;;
    --engine-only) engine_only=true ;;
    -h | --help) print_help && exit ;;
    *) bad_usage "unknown option $argument" ;;
  esac
done

if $engine_only; then
  ensure_environment
else
  set_up_python
  set_up_docker
  say "Curator is ready. Next: ${CURATOR_COMMAND:-$(dirname -- "$0")/curator} farm OWNER/NAME --max-pr 5"
fi

#!/usr/bin/env bash
# Usage: scripts/quickstart.sh [--yes] [REPO]
#
# Sets this machine up, then makes a few verified tasks in ./artifacts. It needs no token and no model.
#
#   REPO   owner/name, a git URL or the path of a clone. Without it, the bundled sample history is used.
#   --yes  Install and start system-wide things without asking.
set -euo pipefail
ROOT=$(CDPATH='' cd -P -- "$(dirname -- "$0")/.." && pwd)
. "$ROOT/scripts/lib/machine.sh"

REPO_CAP=3
SAMPLE=artifacts/sample-history/timespan
CURATOR_COMMAND=${CURATOR_COMMAND:-$(dirname -- "$0")/curator}
export CURATOR_COMMAND

repository=
for argument in "$@"; do
  case "$argument" in
    -y | --yes) ASSUME_YES=true ;;
    -h | --help) print_help && exit ;;
    -*) bad_usage "unknown option $argument" ;;
    *)
      [ -z "$repository" ] || bad_usage "give one repository"
      repository=$argument
      ;;
  esac
done

set_up_python
if [ -n "$repository" ]; then
  set_up_docker
  say "Making up to $REPO_CAP tasks. For more, run: $CURATOR_COMMAND farm REPO"
  exec "$ENV_DIR/bin/legoflow-curator" farm "$repository" --max-pr "$REPO_CAP"
fi

set_up_docker --sample "$SAMPLE"
"$ENV_DIR/bin/legoflow-curator" farm "$SAMPLE"
printf "\nThe sample's tasks:\n"
find artifacts -type d -name 'local__timespan-*' -path '*-cc/*' -prune | sort | sed 's/^/  /'
printf '\nNow try a repository of your own: %s OWNER/NAME\n' "$0"

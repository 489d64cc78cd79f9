#!/usr/bin/env bash
# Starts the background worker for Go.
exec "$(dirname -- "$0")/forward.sh" "start --workers-only --languages go" "$@"

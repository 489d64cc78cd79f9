#!/usr/bin/env bash
# Starts the background worker for Python.
exec "$(dirname -- "$0")/forward.sh" "start --workers-only --languages py" "$@"

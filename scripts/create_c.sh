#!/usr/bin/env bash
# Starts the background worker for C.
exec "$(dirname -- "$0")/forward.sh" "start --workers-only --languages c" "$@"

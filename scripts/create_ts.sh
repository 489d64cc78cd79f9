#!/usr/bin/env bash
# Starts the background worker for TypeScript.
exec "$(dirname -- "$0")/forward.sh" "start --workers-only --languages ts" "$@"

#!/usr/bin/env bash
# Starts the background worker for JavaScript.
exec "$(dirname -- "$0")/forward.sh" "start --workers-only --languages js" "$@"

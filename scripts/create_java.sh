#!/usr/bin/env bash
# Starts the background worker for Java.
exec "$(dirname -- "$0")/forward.sh" "start --workers-only --languages java" "$@"

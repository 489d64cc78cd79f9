#!/usr/bin/env bash
# Starts a background worker for each enabled language.
exec "$(dirname -- "$0")/forward.sh" "start --workers-only" "$@"

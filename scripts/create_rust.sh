#!/usr/bin/env bash
# Starts the background worker for Rust.
exec "$(dirname -- "$0")/forward.sh" "start --workers-only --languages rust" "$@"

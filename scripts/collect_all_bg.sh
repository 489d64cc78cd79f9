#!/usr/bin/env bash
# Starts the collector in the background. Its log is in artifacts/logs/.
exec "$(dirname -- "$0")/forward.sh" "collect --background" "$@"

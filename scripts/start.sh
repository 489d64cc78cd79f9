#!/usr/bin/env bash
# Starts the proxy where one is needed, a worker for each enabled language, and the aggregator.
exec "$(dirname -- "$0")/forward.sh" "start" "$@"

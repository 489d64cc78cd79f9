#!/usr/bin/env bash
# Stops this workspace's jobs, by their recorded ids.
exec "$(dirname -- "$0")/forward.sh" "stop" "$@"

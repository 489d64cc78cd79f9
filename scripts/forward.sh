#!/usr/bin/env bash
# Usage: forward.sh "COMMAND [OPTION...]" [ARGUMENT...]
# What each launcher runs: COMMAND with the user's arguments, of which --workspace must go before it.
set -euo pipefail
read -ra command <<<"$1"
shift
workspace=()
arguments=()
while [ $# -gt 0 ]; do
  case "$1" in
    --workspace) workspace=("$1" "${2:?--workspace needs a folder}") && shift ;;
    --workspace=*) workspace=("$1") ;;
    *) arguments+=("$1") ;;
  esac
  shift
done
exec "$(dirname -- "$0")/curator" ${workspace[@]+"${workspace[@]}"} "${command[@]}" ${arguments[@]+"${arguments[@]}"}

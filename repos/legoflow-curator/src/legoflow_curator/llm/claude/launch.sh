#!/bin/sh
# The SDK starts this in place of the Claude CLI. Left alone, the CLI would inherit every variable of the worker, and
# would go on calling the API after the worker's death.
set -eu

cli=$CURATOR_CLI
echo $$ >"$CURATOR_PID_FILE"
# shellcheck disable=SC2086 # a list of names
unset $CURATOR_UNSET CURATOR_UNSET CURATOR_CLI CURATOR_PID_FILE

if setpriv --pdeathsig KILL true 2>/dev/null; then
  exec setpriv --pdeathsig KILL "$cli" "$@"
fi

# Without util-linux, a watcher does the same within a second.
(
  while kill -0 $$; do
    kill -0 "$PPID" || kill -KILL $$
    sleep 1
  done
) </dev/null >/dev/null 2>&1 &
exec "$cli" "$@"

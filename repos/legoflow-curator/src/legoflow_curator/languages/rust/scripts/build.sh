# shellcheck shell=bash
test -f Cargo.lock || cp "/opt/deps/merged/${workspace:?}/Cargo.lock" .
cd /app/src || exit

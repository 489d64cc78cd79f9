# shellcheck shell=bash
if test -f Cargo.lock; then cp Cargo.lock "/opt/deps/merged/${workspace:?}"; fi
(cd "/opt/deps/merged/$workspace" && /usr/bin/python3 /opt/deps/resolve.py)
if test -d /opt/deps/earlier; then
  cp --no-clobber "/opt/deps/merged/$workspace/Cargo.lock" "/opt/deps/earlier/$workspace" || true
  (cd "/opt/deps/earlier/$workspace" && /usr/bin/python3 /opt/deps/resolve.py) || rm -r /opt/deps/earlier
fi
rm /opt/deps/resolve.py

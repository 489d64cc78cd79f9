# shellcheck shell=bash
PATH=/opt/tools/bin:$PATH
if test -f Cargo.lock; then cp Cargo.lock "/opt/deps/merged/${workspace:?}"; fi
(cd "/opt/deps/merged/$workspace" && /usr/bin/python3 /opt/deps/resolve.py)
if test -d /opt/deps/earlier; then
  cp --no-clobber "/opt/deps/merged/$workspace/Cargo.lock" "/opt/deps/earlier/$workspace" || true
  (cd "/opt/deps/earlier/$workspace" && /usr/bin/python3 /opt/deps/resolve.py) || rm -r /opt/deps/earlier
fi
# An old cargo knows no version of a lock file, and the third differs from the second only for git branches.
test ! -d /opt/tools || find /opt/deps -name Cargo.lock -exec sed -i '/^version = 3$/d' {} +
rm /opt/deps/resolve.py

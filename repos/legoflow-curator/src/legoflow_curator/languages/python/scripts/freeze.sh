# shellcheck shell=bash
# The project itself is left out, even where pytest depends on it: no release of it may be in the image.
uv pip compile - --quiet --no-config --python /opt/toolchain/bin/python --exclude-newer "$AS_OF" \
  --no-header --no-annotate --no-emit-package PROJECT < /opt/deps/requirements.in > /tmp/resolved.txt
grep -E '^[A-Za-z0-9._-]+==' /tmp/resolved.txt > /opt/deps/requirements.txt
rm /opt/deps/requirements.in

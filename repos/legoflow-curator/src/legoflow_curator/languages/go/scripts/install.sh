# shellcheck shell=bash
# The project's go.sum checks each module when it is used.
export GOWORK=off GOSUMDB=off GOFLAGS=
mkdir -p /tmp/warm "$GOMODCACHE" && cd /tmp/warm || exit
xargs -r go mod download < /opt/deps/zip.txt
xargs -r go list -m < /opt/deps/mod.txt > /dev/null
if test -n "${GO111MODULE:-}"; then
  # Before 1.16, a module's go.mod is fetched only as a part of a graph.
  mkdir /tmp/graph && { echo 'module graph' && sed 's/^/require /; s/@/ /' /opt/deps/mod.txt; } > /tmp/graph/go.mod
  (cd /tmp/graph && go mod graph > /dev/null)
  # Before 1.14, only the user who unpacked a module may read it.
  chmod -R a+rX "$GOMODCACHE"
fi
xargs go build testing testing/internal/testdeps < /opt/deps/standard.txt
if test -s /opt/deps/packages.txt; then
  go mod init warm
  awk '{print "require", $2, $3}' /opt/deps/packages.txt | sort -u >> go.mod
  # This only fills the cache, so a package that does not build is no failure.
  cut -d' ' -f1 /opt/deps/packages.txt | GOPROXY=off xargs go build -mod=mod || true
fi

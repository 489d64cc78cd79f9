# shellcheck shell=bash
# The project's go.sum checks each module when it is used.
export GOWORK=off GOSUMDB=off GOFLAGS=
mkdir -p /tmp/warm "$GOMODCACHE" && cd /tmp/warm || exit
xargs -r go mod download < /opt/deps/zip.txt
xargs -r go list -m < /opt/deps/mod.txt > /dev/null
xargs go build testing testing/internal/testdeps < /opt/deps/standard.txt
if test -s /opt/deps/packages.txt; then
  go mod init warm
  awk '{print "require", $2, $3}' /opt/deps/packages.txt | sort -u >> go.mod
  # This only fills the cache, so a package that does not build is no failure.
  cut -d' ' -f1 /opt/deps/packages.txt | GOPROXY=off xargs go build -mod=mod || true
fi

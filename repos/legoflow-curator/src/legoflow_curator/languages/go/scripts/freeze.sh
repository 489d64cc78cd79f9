# shellcheck shell=bash
# go.mod already pins every version. What is kept is the list of modules that Go fetches for the tree.
if test -f vendor/modules.txt; then vendored=1; else vendored=; fi
test -n "$vendored" || go mod download
go list -e -deps -test -f '{{if .Standard}}std {{.ImportPath}}{{else if .Module}}{{if and .Module.Version (not .Module.Replace)}}dep {{.ImportPath}} {{.Module.Path}} {{.Module.Version}}{{end}}{{end}}' ./... > /tmp/used
if test -d /opt/deps/earlier; then
  cp -r /opt/deps/earlier/. /app/src
  rm -r /opt/deps/earlier
  test -n "$vendored" || { go mod download && go list -e -deps -test ./... > /dev/null; } || true
fi
mkdir -p "$GOMODCACHE/cache/download"
for kind in zip mod; do
  # The cache spells a capital as `!` and its small letter.
  find "$GOMODCACHE/cache/download" -name "*.$kind" -type f -printf '%P\n' |
    sed -E "s|/@v/|@|; s|\.$kind\$||; s|!(.)|\U\1|g" | sort > "/opt/deps/$kind.txt"
done
# Only the costly roots of the standard library, so that one more import does not make another layer.
grep -xE 'std (crypto/tls|database/sql|encoding/(json|xml)|go/types|html/template|math/big|net|net/http|text/template)' /tmp/used |
  cut -d' ' -f2 | sort -u > /opt/deps/standard.txt || true
test -n "$vendored" || awk '$1 == "dep" && NF == 4 && $2 !~ /\/internal(\/|$)/ {print $2, $3, $4}' /tmp/used | sort -u > /opt/deps/packages.txt

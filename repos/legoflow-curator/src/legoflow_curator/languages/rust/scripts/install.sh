# shellcheck shell=bash
host="$(rustc -vV | sed -n 's/^host: //p')"
mkdir -p "$CARGO_HOME"
if test -d /opt/tools; then
  trees=(--manifest-path "merged/${workspace:?}/Cargo.toml")
  test ! -d earlier || trees+=(--sync "earlier/$workspace/Cargo.toml")
  PATH=/opt/tools/bin:$PATH CARGO_HOME=/tmp/cargo cargo vendor --respect-source-config "${trees[@]}" /opt/crates > /tmp/sources.toml
  mv /tmp/sources.toml "$CARGO_HOME/config.toml"
  test ! -d /opt/crates || chmod -R a+rX /opt/crates
else
  for tree in merged earlier; do
    test ! -d "$tree" || cargo fetch --locked --target "$host" --manifest-path "$tree/${workspace:?}/Cargo.toml"
  done
  test ! -f releases.txt || while read -r release; do
    rm -rf "$CARGO_HOME"/registry/{cache/*/"$release.crate",src/*/"$release"}
  done < releases.txt
fi
# A compiler that is newer than the commit has lints that the project could not have heeded.
printf '\n[net]\noffline = true\n\n[build]\nrustflags = ["--cap-lints=warn"]\n' >> "$CARGO_HOME/config.toml"
chmod -R a+rX "$CARGO_HOME"
cd merged || exit

# This only fills the cache. The empty crates are then forgotten, lest cargo take them for the project's own.
warm() {
  cargo test --no-run --tests "$@" || true
  find . -name Cargo.toml -exec sed -n '/^\[package\]/,/^$/s/^name = "\(.*\)"$/\1/p' {} + | while read -r name; do
    rm -rf "$CARGO_TARGET_DIR"/debug/.fingerprint/"$name"-???????????????? "$CARGO_TARGET_DIR"/debug/incremental
    rm -f "$CARGO_TARGET_DIR"/debug/deps/{lib,}"${name//-/_}"-* "$CARGO_TARGET_DIR"/debug/lib"${name//-/_}".*
  done
}

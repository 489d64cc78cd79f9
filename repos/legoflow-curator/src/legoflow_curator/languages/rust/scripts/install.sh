# shellcheck shell=bash
host="$(rustc -vV | sed -n 's/^host: //p')"
for tree in merged earlier; do
  test ! -d "$tree" || cargo fetch --locked --target "$host" --manifest-path "$tree/${workspace:?}/Cargo.toml"
done
mkdir -p "$CARGO_HOME"
# A compiler that is newer than the commit has lints that the project could not have heeded.
printf '[net]\noffline = true\n\n[build]\nrustflags = ["--cap-lints=warn"]\n' > "$CARGO_HOME/config.toml"
chmod -R a+rX "$CARGO_HOME"
cd merged || exit

# This only fills the cache. The empty crates are then forgotten, lest cargo take them for the project's own.
warm() {
  cargo build --tests "$@" || true
  find . -name Cargo.toml -exec sed -n '/^\[package\]/,/^$/s/^name = "\(.*\)"$/\1/p' {} + | while read -r name; do
    rm -rf "$CARGO_TARGET_DIR"/debug/.fingerprint/"$name"-???????????????? "$CARGO_TARGET_DIR"/debug/incremental
    rm -f "$CARGO_TARGET_DIR"/debug/deps/{lib,}"${name//-/_}"-* "$CARGO_TARGET_DIR"/debug/lib"${name//-/_}".*
  done
}

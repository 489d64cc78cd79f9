# shellcheck shell=bash
# An empty crate stands in for each git dependency that is never built. Its commit is the same every time.
export CARGO_NET_GIT_FETCH_WITH_CLI=true GIT_CONFIG_GLOBAL=/tmp/gitconfig
while read -r name branch address; do
  folder="/tmp/stand-ins/$(echo "$address" | cksum | cut -d' ' -f1)"
  mkdir -p "$folder/$name/src" && touch "$folder/$name/src/lib.rs"
  printf '[package]\nname = "%s"\nversion = "0.0.0"\n' "$name" > "$folder/$name/Cargo.toml"
  git -C "$folder" init --quiet --template= --initial-branch="$branch"
  git -C "$folder" add --all
  GIT_AUTHOR_DATE=2020-01-01T00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00Z \
    git -C "$folder" -c user.name=Curator -c user.email=curator@example.invalid commit --quiet --allow-empty -m Empty
  git config --global "url.$folder.insteadOf" "$address"
done < /opt/deps/idle.txt

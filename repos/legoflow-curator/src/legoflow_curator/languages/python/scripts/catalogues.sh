# shellcheck shell=bash
find . -name '*.po' -not -path './doc*' -print0 | while IFS= read -r -d '' po; do
  test "${po%.po}.mo" -nt "$po" || msgfmt --output-file "${po%.po}.mo" "$po" || true
done

# shellcheck shell=bash
# The Python environment. Nothing here asks a question or writes outside that environment and the installers' caches.

ENV_DIR=${CURATOR_ENV:-$ROOT/.venv}
case "$ENV_DIR" in /*) ;; *) ENV_DIR=$PWD/$ENV_DIR ;; esac

# Prints the real path of an interpreter that is new enough and can make an environment.
suitable_python() {
  "$1" -c 'import sys, venv, ensurepip; sys.version_info >= (3, 12) or sys.exit(1); print(sys.executable)' 2>/dev/null
}

find_python() {
  local candidate pyenv=${PYENV_ROOT:-${HOME:-}/.pyenv}
  for candidate in python3.12 python3.13 python3 python3.14 python \
    "$pyenv"/versions/3.1[2-9]*/bin/python3 "$ENV_DIR/conda-python/bin/python3"; do
    suitable_python "$candidate" && return 0
  done
  if have uv; then
    candidate=$(uv python find --system --no-project '>=3.12' 2>/dev/null) && suitable_python "$candidate" && return 0
    say "Getting Python 3.12 with uv."
    uv python install --quiet --no-bin 3.12 >&2 && suitable_python "$(uv python find --system --no-project 3.12)" && return 0
  fi
  say "Getting Python 3.12 from conda-forge."
  conda_forge "$ENV_DIR/conda-python" 'python=3.12' && suitable_python "$ENV_DIR/conda-python/bin/python3"
}

# conda_forge PREFIX SPEC: installs one conda-forge package, with whichever client is here or else with py-rattler.
conda_forge() {
  local client scratch status=0
  for client in micromamba mamba conda; do
    have "$client" && "$client" create -q -y -p "$1" --override-channels -c conda-forge "$2" >/dev/null && return 0
  done
  scratch=$(mktemp -d)
  with_rattler "$scratch" "$ROOT/scripts/lib/conda_forge.py" "$1" "$2" >&2 || status=$?
  rm -rf "$scratch"
  return "$status"
}

with_rattler() {
  local python=python3 scratch=$1
  shift
  if [ -x "$ENV_DIR/bin/python" ] && "$ENV_DIR/bin/python" -m pip --version >/dev/null 2>&1; then
    python=$ENV_DIR/bin/python
  elif ! python3 -m pip --version >/dev/null 2>&1; then
    python3 -m venv "$scratch/env" >/dev/null 2>&1 || return 1
    python=$scratch/env/bin/python
  fi
  pip_install "$python" --target "$scratch/packages" py-rattler && PYTHONPATH=$scratch/packages "$python" "$@"
}

pip_install() {
  PIP_ROOT_USER_ACTION=ignore "$1" -m pip install --quiet --disable-pip-version-check "${@:2}"
}

# The package is installed in place, so only a new path or new dependencies make the environment stale.
wanted_stamp() {
  printf '%s\n' v1 "$ROOT" "$ENV_DIR" "$(cat "$ROOT/pyproject.toml" "$ROOT/constraints.txt" | cksum)"
}

# environment_is_current [EXTRA]
environment_is_current() {
  [ -x "$ENV_DIR/bin/python" ] && [ "$(cat "$ENV_DIR/curator-stamp${1:+-$1}" 2>/dev/null)" = "$(wanted_stamp)" ]
}

# ensure_environment [EXTRA]: a subshell, so that the lock ends with it and no later child inherits it.
ensure_environment() (
  environment_is_current "${1:-}" && return 0
  if [ -n "$(ls -A "$ENV_DIR" 2>/dev/null)" ] && [ ! -e "$ENV_DIR/pyvenv.cfg" ] && [ ! -e "$ENV_DIR/curator-lock" ]; then
    fail "$ENV_DIR holds other files. Set CURATOR_ENV to a new folder."
  fi
  { mkdir -p "$ENV_DIR" && : >>"$ENV_DIR/curator-lock"; } 2>/dev/null ||
    fail "Cannot write to $ENV_DIR. Set CURATOR_ENV to a folder of your own."
  exec 9>>"$ENV_DIR/curator-lock" >&2 </dev/null
  if have flock; then flock 9; fi
  environment_is_current "${1:-}" && return 0
  # The settings of the project in the current folder are not meant for this environment.
  cd "$ROOT" || exit 1
  create_environment
  install_engine "${1:-}"
  wanted_stamp >"$ENV_DIR/curator-stamp"
  if [ -n "${1:-}" ]; then wanted_stamp >"$ENV_DIR/curator-stamp-$1"; fi
)

create_environment() {
  local python here made_in
  here=$(cd -P "$ENV_DIR" && pwd)
  made_in=$(cat "$ENV_DIR/curator-home" 2>/dev/null) || true
  # A moved environment still runs, but its commands name the old place on their first line.
  if suitable_python "$ENV_DIR/bin/python" >/dev/null && [ "${made_in:-$here}" = "$here" ]; then
    return 0
  fi
  if [ -z "$made_in" ] && [ -e "$ENV_DIR/pyvenv.cfg" ]; then
    fail "$ENV_DIR is an environment without Python 3.12. Remove it, or set CURATOR_ENV to a new folder."
  fi
  rm -rf "${ENV_DIR:?}"/{bin,lib,lib64,pyvenv.cfg} "$ENV_DIR"/curator-stamp*
  printf '%s\n' "$here" >"$ENV_DIR/curator-home"
  python=$(find_python) ||
    fail "Python 3.12 or later is needed, and none could be fetched. Install it with its venv module, or install uv."
  say "Making the Python environment in $ENV_DIR."
  "$python" -m venv "$ENV_DIR" || fail "$python cannot make an environment. Install its venv module."
}

install_engine() {
  local python=$ENV_DIR/bin/python
  local request=(--constraint constraints.txt --editable ".${1:+[$1]}")
  say "Installing Curator and its dependencies."
  if [ -x "$ENV_DIR/bin/uv" ] || pip_install "$python" --constraint constraints.txt uv; then
    "$ENV_DIR/bin/uv" pip install --quiet --python "$python" "${request[@]}" && return 0
  fi
  # uv is much faster, but only pip reads pip.conf, where a company's index and certificates are often set.
  say "Trying again with pip."
  "$python" -m ensurepip >/dev/null 2>&1 || true
  pip_install "$python" "${request[@]}" || fail "The install failed. Check the network and pip's index, then run this again."
}

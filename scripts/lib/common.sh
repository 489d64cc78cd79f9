# shellcheck shell=bash
# Messages, consent and system packages. The script that sources this sets ROOT to the checkout.

ASSUME_YES=false

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }
is_root() { [ "$(id -u)" = 0 ]; }

fail() {
  say "error: $*"
  exit 1
}

# Prints the comment that opens the running script.
print_help() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

bad_usage() {
  say "error: $1"
  print_help >&2
  exit 2
}

# consent ACTION: succeeds if the user allows a system-wide ACTION, and this account is able to take it.
consent() {
  local answer=
  if ! is_root && ! have sudo; then
    say "Only root can $1, and there is no sudo here."
    return 1
  fi
  if $ASSUME_YES; then
    say "Going to $1."
    return 0
  fi
  printf 'May I %s? [y/N] ' "$1" >&2
  if ! read -r answer && [ -z "$answer" ]; then
    say "No answer. With --yes, nothing is asked."
  fi
  case "$answer" in [yY] | [yY][eE][sS]) return 0 ;; *) return 1 ;; esac
}

as_root() {
  if is_root; then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...: from the system's own packages, with consent.
install_packages() {
  local log
  have apt-get || return 1
  consent "install $* with apt-get" || return 1
  # One unreachable source fails the update, yet the others may hold the packages.
  log=$(as_root apt-get update -qq 2>&1 </dev/null) || say "$log"
  log=$(as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq -o DPkg::Lock::Timeout=300 "$@" 2>&1 </dev/null) && return 0
  say "$log"
  return 1
}

# need COMMAND PACKAGE...: makes sure that COMMAND exists.
need() {
  have "$1" || install_packages "${@:2}" || fail "$1 is missing. Install ${*:2}, then run this again."
}

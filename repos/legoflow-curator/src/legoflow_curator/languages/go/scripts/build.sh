# shellcheck shell=bash
# This only fills the cache. A package that does not build fails its own tests, and no others.
GOPROXY=off go list -e -deps -test -f '{{if not .ForTest}}{{if ne .Name "main"}}{{.ImportPath}}{{end}}{{end}}' ./... |
  GOPROXY=off xargs -r go list -e -export > /dev/null || true

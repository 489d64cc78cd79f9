# shellcheck shell=bash
# The part of the standard library that most tests need is built once for all projects.
GOWORK=off GOFLAGS='' go build testing testing/internal/testdeps encoding/json net/http/httptest text/template

# shellcheck shell=bash
if test -f setup.py; then set -- setup.py; else set -- -c 'import setuptools; setuptools.setup()'; fi
python "$@" --quiet build_ext --inplace --force

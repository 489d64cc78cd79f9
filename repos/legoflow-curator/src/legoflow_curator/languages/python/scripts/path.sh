# shellcheck shell=bash
realpath ROOT > "$(python -c 'import site; print(site.getsitepackages()[0])')/project.pth"

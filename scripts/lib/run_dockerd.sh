#!/bin/sh
# run_dockerd.sh [RUN_FOLDER]: runs the engine, as root, where no service manager does.

# A killed engine leaves its pid files, and dockerd refuses to start if other processes have those ids by now.
for file in "${1:-/var/run}/docker.pid" "${1:-/var/run}/docker/containerd/containerd.pid"; do
  if [ -f "$file" ] && ! grep -qsE 'dockerd|containerd' "/proc/$(cat "$file")/cmdline"; then
    rm -f "$file"
  fi
done
dockerd
echo "dockerd has exited."

#!/bin/sh
# Stands in for the cudalog command where pip could not build it.
cat >&2 <<'END'
cudalog: this command was left out, because building it needs Jansson and elfutils. Get those two:
    apt install libjansson-dev libdw-dev         (Debian, Ubuntu)
    dnf install jansson-devel elfutils-devel     (Fedora, RHEL)
Then install cudalog again, with pip install --force-reinstall --no-cache-dir.
`import cudalog` works without them.
END
exit 125

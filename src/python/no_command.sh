#!/bin/sh
# Stands in for the cudalog command where pip could not build it.
cat >&2 <<'END'
cudalog: this command was left out, because building it needs Jansson, PCRE2 and elfutils. Get those:
    apt install libjansson-dev libpcre2-dev libdw-dev       (Debian, Ubuntu)
    dnf install jansson-devel pcre2-devel elfutils-devel   (Fedora, RHEL)
Then install cudalog again, with pip install --force-reinstall --no-cache-dir.
`import cudalog` works without them.
END
exit 125

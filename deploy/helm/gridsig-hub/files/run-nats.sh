#!/bin/sh
# Usage: run-nats.sh CONFIG FILE...
# Becomes nats-server, and has it reload whenever one of the FILEs changes. A restart would drop every site.
set -u
config=$1
shift

loaded=$(sha256sum "$@")
while sleep 2 && kill -0 $$ 2>/dev/null; do
  current=$(sha256sum "$@") || continue
  if [ "$current" != "$loaded" ]; then
    kill -HUP $$ && loaded=$current
  fi
done &

exec nats-server --config "$config"

#!/usr/bin/env bash
# Serve nominatim_server.osm from a real Nominatim on 127.0.0.1, until interrupted.
#
#     scripts/nominatim_server.sh [PORT]
#     scripts/nominatim_server.sh --install        only install it, as tests can't: they reach loopback only
#     scripts/nominatim_server.sh --is-installed   say by the exit code whether that has been done
#
# Debian packages: postgresql-15 postgresql-15-postgis-3 postgresql-15-postgis-3-scripts osm2pgsql
# pkg-config libicu-dev g++. Nominatim is installed once, into NOMINATIM_VENV, with PYTHON.
# The database is made anew each time, and removed at the end.
set -euo pipefail

version=5.3.3
port=${1:-8088}
map=$(dirname "$(realpath "$0")")/nominatim_server.osm
venv=${NOMINATIM_VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/evalrunner-nominatim-$version}
postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)

if [[ $port == --is-installed ]]; then exec test -e "$venv/installed"; fi
if [[ ! -e $venv/installed ]]; then
    "${PYTHON:-python3}" -m venv "$venv"
    "$venv/bin/pip" install --quiet "nominatim-db==$version" "nominatim-api==$version" \
        'psycopg[binary]==3.3.*' 'sqlalchemy==2.1.*' 'falcon==4.4.*' 'uvicorn==0.58.*'
    touch "$venv/installed"
fi
if [[ $port == --install ]]; then exit; fi

# PostgreSQL refuses to run as root. Nominatim stays with the caller, whose Python may be private.
run_as_owner() {
    if ((EUID == 0)); then runuser -u postgres -- "$@"; else "$@"; fi
}

clean_up() {
    trap '' INT TERM
    jobs -p | xargs -r kill 2>/dev/null || true
    wait
    run_as_owner "$postgres_bin/pg_ctl" stop --silent -D "$work/data" -m immediate || true
    rm -rf "$work"
}

# Not TMPDIR: user postgres must reach the directory, and a socket's path must be short.
work=$(mktemp -d /tmp/nominatim.XXXXXX)
trap clean_up EXIT
trap 'exit 130' INT TERM
if ((EUID == 0)); then chown postgres "$work"; fi
cd "$work"

export PGHOST=$work PGPORT=5432 PGUSER=postgres
run_as_owner "$postgres_bin/initdb" -D data -U postgres -A trust -E UTF8 --locale=C.UTF-8 --no-sync >/dev/null
run_as_owner "$postgres_bin/pg_ctl" start --silent -D "$work/data" -l postgres.log \
    -o "-k $work -c listen_addresses='' -c fsync=off -c jit=off"
"$postgres_bin/createuser" www-data

export NOMINATIM_DATABASE_DSN="pgsql:dbname=nominatim;host=$work;port=$PGPORT;user=postgres"
# In the background, because bash handles a signal only between commands or in `wait`.
"$venv/bin/nominatim" import --osm-file "$map" --reverse-only --no-updates --offline &
wait $!
"$venv/bin/nominatim" serve --server "127.0.0.1:$port" &
wait $!

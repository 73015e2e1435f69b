# shellcheck shell=bash
# Sourced by the scripts that need a server: a private copy of PostgreSQL with dtree installed.
#
#   PG_CONFIG        the PostgreSQL to copy; by default the one on PATH
#   DTREE_MAKE_ARGS  variables for the build, such as "CC=clang with_llvm=yes"
#   ASSERTIONS       1 to check the code's assertions, as the tests do
#   JOBS             how many compilers to run at once; 1 by default
#   DTREE_INSTALLED  the DESTDIR of a dtree to use instead of building one

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PG_CONFIG=${PG_CONFIG:-pg_config}

# Any of libpq's variables could lead a client to one of the user's own servers.
for variable in $(compgen -e PG); do
    [[ $variable == PG_* ]] || unset "$variable"
done
export PSQLRC=/dev/null

# PostgreSQL refuses to run as root, and root's TMPDIR may be closed to other users.
if ((EUID == 0)); then
    server_user=nobody
    unprivileged=(setpriv --reuid="$server_user" --regid="$(id -g "$server_user")" --clear-groups)
    export TMPDIR=/tmp
else
    server_user=$EUID
    unprivileged=(env)
fi

# $scratch/run is the server's own, and closed to other users.
scratch=$(mktemp -d "${TMPDIR:-/tmp}/dtree.XXXXXX")
chmod 755 "$scratch"
install -d -m 700 -o "$server_user" "$scratch/run"

remove_scratch() {
    rm -rf "$scratch"
}
trap remove_scratch EXIT

as_server() {
    (cd "$scratch/run" && exec "${unprivileged[@]}" "$@")
}

# Runs a command, and shows its output only if it fails.
quietly() {
    "$@" >"$scratch/output" 2>&1 || {
        cat "$scratch/output" >&2
        return 1
    }
}

is_from_conda() {
    [[ -d $("$1" --bindir)/../conda-meta ]]
}

# repoint_programs PREFIX PROGRAM...
# conda writes its prefix into the programs, padded with zeros, in a way that stops them from
# moving. So write the new prefix as conda would.
repoint_programs() {
    OLD=$1 NEW=$scratch perl -0777 -pi -e 'my $room = length $ENV{NEW};' \
        -e 's{(?<=\0)(\Q$ENV{OLD}\E/[^\0]*)\0{$room}(?=\0)}{$ENV{NEW}$1}g' "${@:2}"
}

# copy_postgres PG_CONFIG
# PostgreSQL finds its files relative to its programs, so copies of those work beside links to
# the rest. An installed dtree is left out.
copy_postgres() {
    local directory programs=(postgres initdb pg_ctl pg_config pg_upgrade)
    for directory in "$("$1" --sharedir)" "$("$1" --pkglibdir)"; do
        mkdir -p "$scratch$directory"
        cp -Rsf "$directory/." "$scratch$directory"
        find "$scratch$directory" -name 'dtree*' -prune -exec rm -rf {} +
    done
    directory=$("$1" --bindir)
    mkdir -p "$scratch$directory"
    cp -sf "$directory"/* "$scratch$directory"
    cp --remove-destination "${programs[@]/#/$directory/}" "$scratch$directory"
    if is_from_conda "$1"; then
        repoint_programs "$(dirname "$directory")" "${programs[@]/#/$scratch$directory/}"
    fi
}

# install_dtree PG_CONFIG
# Each server and set of variables has its own directory under build/.
install_dtree() {
    local arguments=(PG_CONFIG="$1" with_llvm=no WERROR="${WERROR:-}") extra build
    arguments+=(ASSERTIONS="${ASSERTIONS:-}")
    read -ra extra <<<"${DTREE_MAKE_ARGS:-}"

    # conda-forge's servers name a compiler and a header that do not come with them.
    if is_from_conda "$1"; then
        arguments+=(CC=cc CFLAGS='-O2 -g -Wall -fno-strict-aliasing -fwrapv -I../../scripts/conda')
    fi
    arguments+=("${extra[@]}")

    build=$root/build/pg-$(cksum <<<"$("$1" --version) ${arguments[*]}" | cut -d ' ' -f 1)
    mkdir -p "$build"
    MAKEFLAGS='' flock "$build" make -s -j "${JOBS:-1}" -C "$build" -f ../../Makefile \
        "${arguments[@]}" install DESTDIR="$scratch" >&2
}

# stage PG_CONFIG
# The programs are then in $scratch$(PG_CONFIG --bindir).
stage() (
    umask 022
    copy_postgres "$1"
    if [[ -n ${DTREE_INSTALLED:-} ]]; then
        cp -R "$DTREE_INSTALLED/." "$scratch"
    else
        install_dtree "$1"
    fi
)

#!/usr/bin/env bash
# Installs the committed source in each way that users do, outside the checkout, and runs the
# README against each. Between them they cover gcc and clang, with and without bitcode, and
# builds in and beside the source.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export MAKEFLAGS
MAKEFLAGS="-s -j$(nproc)"

# with_installed DESTDIR [-c SETTING=VALUE]... COMMAND...
with_installed() {
    DTREE_INSTALLED=$1 "$root/scripts/with-server" "${@:2}"
}

# has_update_scripts DESTDIR
has_update_scripts() {
    local script
    for script in "$root"/sql/dtree--*--*.sql; do
        cmp "$script" "$1$("${PG_CONFIG:-pg_config}" --sharedir)/extension/${script##*/}"
    done
}

echo "== the archive, by gcc with bitcode"
unzip -q "$(make dist)" -d "$work/archive"
cd "$work"/archive/dtree-*
perl -MJSON::PP -0777 -ne 'print decode_json($_)->{version}' META.json >"$work/version"
grep -qF "default_version = '$(<"$work/version")'" dtree.control
make CC=gcc with_llvm=yes install DESTDIR="$work/from-archive"
has_update_scripts "$work/from-archive"
with_installed "$work/from-archive" test/docs.sh README.md

# The server inlines that bitcode into its queries, and must find every symbol that it names.
with_installed "$work/from-archive" -c jit_above_cost=0 -c jit_inline_above_cost=0 \
    test/docs.sh README.md

make with_llvm=yes uninstall DESTDIR="$work/from-archive"
if find "$work/from-archive" -type f | grep .; then
    echo "make uninstall left these files" >&2
    exit 1
fi

echo "== a clone, by clang beside the source"
git clone -q "file://$root" "$work/clone"
mkdir "$work/build"
cd "$work/build"
make -f "$work/clone/Makefile" CC=clang with_llvm=no install DESTDIR="$work/from-clone"
has_update_scripts "$work/from-clone"
with_installed "$work/from-clone" "$work/clone/test/docs.sh" README.md
with_installed "$work/from-clone" make -f "$work/clone/Makefile" installcheck

echo "== the Debian package"
cd "$root"
dpkg-deb --extract "$(make deb)" "$work/from-package"
has_update_scripts "$work/from-package"
cd "$work"/from-package/usr/share/doc/postgresql-*-dtree
"$root/scripts/sql-blocks" README.md |
    with_installed "$work/from-package" psql --quiet --set=ON_ERROR_STOP=1

#!/usr/bin/env bash
# Runs the SQL of each page in a fresh database of the server that PGHOST names, and compares what
# it gives with the results that the page quotes and with the pictures in docs/.
#
#   scripts/with-server test/docs.sh [--rewrite] [PAGE]...
#
# --rewrite replaces the results and pictures that differ. Figures in the prose are left to you.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cd "$root"
shopt -s nullglob

rewrite=false
if [[ ${1:-} == --rewrite ]]; then
    rewrite=true
    shift
fi

# The pictures that no page has written yet. Only a run of all pages must write them all.
declare -A unwritten=()
if (($# == 0)); then
    set -- README.md docs/*.md
    for picture in docs/*.svg; do
        unwritten[$picture]=1
    done
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# run_sql PAGE DIRECTORY
# Pages read test/data, and may write reports, which should not land in the checkout.
run_sql() (
    script=$(basename "$1")
    scripts/sql-blocks --capture "$1" >"$2/$script" || exit
    grep -q . "$2/$script" || exit 0
    cd "$2" && ln -s "$root/test" test && createdb docs || exit
    trap 'dropdb --force docs' EXIT

    grep -qi 'CREATE EXTENSION.* dtree' "$script" || psql -qd docs -c 'CREATE EXTENSION dtree'
    psql -qd docs -v ON_ERROR_STOP=1 -P footer=off -f "$script" >/dev/null 2>messages || {
        cat messages
        exit 1
    }
)

# compare COMMITTED ACTUAL
compare() {
    if ! $rewrite; then
        diff -u --label "$1" --label "what the SQL gives" "$1" "$2"
    elif ! cmp -s "$1" "$2"; then
        cp "$2" "$1" && echo "rewrote $1"
    fi
}

check_page() {
    local page=$1 directory written picture status=0
    directory=$(mktemp -d -p "$work")

    run_sql "$page" "$directory" || return
    scripts/quote-results "$page" "$directory" >"$directory/quoted" &&
        compare "$page" "$directory/quoted" || status=1
    for written in "$directory"/*.svg; do
        picture=docs/$(basename "$written")
        [[ -f $picture ]] || continue
        unset 'unwritten[$picture]'
        compare "$picture" "$written" || status=1
    done
    return "$status"
}

passed=0
failed=0
for page in "$@"; do
    if check_page "$page"; then
        echo "$page ... ok"
        passed=$((passed + 1))
    else
        echo "$page ... FAILED"
        failed=$((failed + 1))
    fi
done
for picture in "${!unwritten[@]}"; do
    echo "$picture ... FAILED: no page wrote it"
    failed=$((failed + 1))
done

echo "docs: $passed passed, $failed failed"
((passed > 0 && failed == 0))

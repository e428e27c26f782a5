#!/usr/bin/env bash
# Installs a wheel and the last commit's git URL outside the checkout, each at the lowest and at the newest versions
# that we allow, and runs the quick benchmark in each. torch is that of constraints.txt, as other builds take several GB.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

make --silent --no-print-directory -C "$repository" lowest-pins | grep -v '^torch=' > lowest.txt
touch newest.txt
"$python" -m pip wheel --quiet --no-deps "$repository"

for versions in lowest newest; do
    "$python" -m venv "$versions"
    for source in "file://$(ls "$PWD"/pathgym-*.whl)" "git+file://localhost$repository"; do
        echo "$source, at the $versions versions"
        "$versions/bin/pip" install --quiet -c "$versions.txt" -c "$repository/constraints.txt" "pathgym[train] @ $source"
        "$versions/bin/pathgym" bench run hacking --method ppo --quick --out results
        "$versions/bin/pip" uninstall --quiet --yes pathgym
        rm -r results
    done
done

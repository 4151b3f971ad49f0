#!/usr/bin/env bash
# Runs a copy of ./dray on a pretend system, whose package manager and build tools only record their calls.
set -euo pipefail
# shellcheck source=tests/packaging/expect.sh
source "$(dirname "${BASH_SOURCE[0]}")/expect.sh"
source_folder=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../..
scene=$(mktemp -d)
trap 'rm -rf "$scene"' EXIT
project="$scene/Модели é #1%"
mkdir -p "$project/build" "$scene/bin" "$scene/elsewhere"
cp -r "$source_folder/dray" "$source_folder/packaging" "$project"
printf '[build]\nhere\nabsent\nabsent-too | here\nnewest > offered > here\n[test]\nfor-tests\n' \
    >"$project/packaging/debian-packages.txt"

for tool in bash dirname readlink awk grep fold sed env cat; do ln -s "$(command -v $tool)" "$scene/bin"; done
pretend() {
    printf '#!/usr/bin/env bash\n%s\n' "$2" >"$1"
    chmod +x "$1"
}
# shellcheck disable=SC2016 # the pretend tools expand these themselves
{
    for tool in apt-get sudo cmake; do pretend "$scene/bin/$tool" 'echo "${TOOLS_SAY:-${0##*/} $*}"; cat; exit "${TOOLS_EXIT:-0}"'; done
    pretend "$scene/bin/id" 'echo "$USER_ID"'
    pretend "$scene/bin/dpkg-query" 'printf "installed %s\n" here $INSTALLED; echo "config-files absent"'
    pretend "$scene/bin/apt-cache" '[[ $2 == newest ]] || echo "  Candidate: 1.0"'
    pretend "$project/build/dray" 'echo "${PWD##*/} $# $2 $(cat)"'
}

# run NAME=VALUE... has no terminal, and leaves the script's outputs and status in variables.
run() {
    status=0
    out=$(cd "$scene/elsewhere" && setsid -w env -i PATH="$scene/bin" "$@" "$project/dray" run "a b" \
        <<<input 2>"$scene/err") || status=$?
    err=$(<"$scene/err")
}

run USER_ID=0
expect "$status $out" "0 elsewhere 2 a b input"
expect "$err" "*needs these packages:?  absent offered?*apt-get -q install -y * absent offered?cmake *DRAY_TESTS=OFF*"
expect "$err" "*cmake --build $project/build --target dray *"

pretend "$scene/bin/nvcc" 'echo "Cuda compilation tools, release 13.0, V13.0.88"'
run USER_ID=0 DRAY_CUDA=toolkit DRAY_CUDA_ARCHITECTURES=86
expect "$err" "*cmake *-DDRAY_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=86*"
pretend "$scene/bin/nvcc" 'echo "Cuda compilation tools, release 11.8, V11.8.89"'
run USER_ID=0 DRAY_CUDA=toolkit
expect "$err" "*-DDRAY_TESTS=OFF?cmake --build*"

run USER_ID=1000
expect "$status $out" "1 "
expect "$err" "*Nothing was installed*apt-get install --no-install-recommends absent offered"

run USER_ID=1000 CI=true
expect "$status $err" "0 *sudo env * apt-get -q install *"

touch "$project/build/build.ninja" "$project/build/CMakeCache.txt"
run USER_ID=1000 INSTALLED="absent offered" TOOLS_SAY="ninja: no work to do."
expect "$status $out:$err" "0 elsewhere 2 a b input:"

run USER_ID=1000 INSTALLED="absent offered" TOOLS_SAY="error: broken" TOOLS_EXIT=1
expect "$status $out:$err" "1 :error: broken"

rm "$scene/bin/apt-get" "$scene/bin/cmake" "$project/build/dray"
run USER_ID=1000
expect "$status $err" "1 This system has no apt*  absent?*"

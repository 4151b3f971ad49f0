#!/usr/bin/env bash
# Installs the build in $1 under an awkward prefix, and tries what lands there.
set -euo pipefail
# shellcheck source=tests/packaging/expect.sh
source "$(dirname "${BASH_SOURCE[0]}")/expect.sh"
scene=$(mktemp -d)
trap 'rm -rf "$scene"' EXIT
prefix="$scene/Прога #1"
cmake --install "$1" --prefix "$prefix" >/dev/null
export HOME=$scene DRAY_HOME=$scene HF_HUB_CACHE=$scene HF_HUB_OFFLINE=1 PATH=$prefix/bin:$PATH

desktop-file-validate "$prefix/share/applications/dray.desktop"
# The project has no home page to name.
expect "$(appstreamcli validate --no-net "$prefix"/share/metainfo/*.xml | grep '^[EW]:' | grep -v url-homepage-missing)" ""
expect "$(zcat "$prefix/share/doc/dray/changelog.gz")" "dray ($(dray --version | cut -d ' ' -f 2))*"

if [[ -e $1/dray-pdf ]]; then
    echo %PDF-1.4 >"$scene/cut.pdf"
    expect "$(dray run "$scene/none.gguf" Hi --attach "$scene/cut.pdf" 2>&1)" "*cut.pdf*damaged*"
fi

# shellcheck source=packaging/completion.bash
source "$prefix/share/bash-completion/completions/dray"
completes() {
    COMP_WORDS=(dray "$@") COMP_CWORD=$#
    _dray dray "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}
expect "$(completes se)" "serve search"
expect "$(completes history '')" "list search export import"
expect "$(completes run m.gguf --kv)" "--kv-type"
expect "$(completes run m.gguf --reasoning '')" "off low medium high"
expect "$(completes run ./)" ""

manual=$(zcat "$prefix/share/man/man1/dray.1.gz")
for subcommand in $(completes ''); do expect "$manual" "*fB$subcommand?fR*"; done

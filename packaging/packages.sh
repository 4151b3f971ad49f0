# shellcheck shell=bash
# Installs sections of debian-packages.txt. ./dray sources this, having set $root.

# The lines of the named sections.
package_lines() {
    local wanted=" $* "
    awk -v wanted="${wanted/ build / build depends recommends }" '
        /^\[/ { inside = index(wanted, " " substr($0, 2, length($0) - 2) " "); next }
        inside && NF && !/^#/' "${root:?}/packaging/debian-packages.txt"
}

uses_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

# Of the packages on a line, the first that apt can install; failing that, the first.
first_offered() {
    local name names
    read -ra names <<<"${1//[|>]/ }"
    for name in "${names[@]}"; do
        if ((${#names[@]} > 1)) && [[ $(LC_ALL=C apt-cache policy "$name") == *"Candidate: "[0-9]* ]]; then
            echo "$name"
            return
        fi
    done
    echo "${names[0]}"
}

# The packages that the named sections still need, one a line.
missing_packages() {
    local installed line name
    installed=" $(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | awk '$1 == "installed" { printf "%s ", $2 }')"
    while read -r line; do
        for name in ${line%%>*}; do
            [[ $installed != *" $name "* ]] || continue 2
        done
        name=$(first_offered "$line")
        [[ $installed == *" $name "* ]] || echo "$name"
    done < <(package_lines "$@")
}

has_packages() { uses_apt && [[ -z $(missing_packages "$@") ]]; }

may_use_sudo() {
    command -v sudo >/dev/null || return 1
    [[ ${CI:-} != true ]] || return 0
    # Standard input may be meant for the program, so the question goes to the terminal.
    local answer
    { : </dev/tty; } 2>/dev/null || return 1
    read -rp "Install them with sudo apt-get? [Y/n] " answer </dev/tty || return 1
    [[ -z $answer || $answer == [Yy]* ]]
}

list_packages_for_other_systems() {
    [[ ! -e $root/build/dray || $* != build ]] || return 0
    echo "This system has no apt. Install its equivalents of these Debian packages (Qt 6.4 or later, GCC 12 or later):"
    package_lines "$@" | awk '{ print "  " $1 }'
    command -v cmake >/dev/null || exit 1
}

require_packages() {
    if ! uses_apt; then
        list_packages_for_other_systems "$@"
        return
    fi
    local missing as_root=()
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} > 0)) || return 0

    echo "Dray needs these packages:"
    echo "${missing[*]}" | fold -sw 100 | sed 's/^/  /'
    if (($(id -u) != 0)); then
        if ! may_use_sudo; then
            echo "Nothing was installed. Run this as root, and then ./dray again:"
            echo "  apt-get update && apt-get install --no-install-recommends ${missing[*]}"
            exit 1
        fi
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get -q update </dev/null || echo "Going on with the package lists as they are."
    mapfile -t missing < <(missing_packages "$@") # fresh lists may offer other alternatives
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -q install -y --no-install-recommends --no-remove "${missing[@]}" </dev/null
} >&2

# shellcheck shell=bash

# expect TEXT PATTERN ends the test unless they match.
expect() {
    # shellcheck disable=SC2053 # the second argument is a pattern
    [[ $1 == $2 ]] && return
    echo "Line ${BASH_LINENO[0]}: expected $2, and got: $1"
    exit 1
}

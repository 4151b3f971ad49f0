#!/usr/bin/env bash
# openai_test.sh VENV DRAY [TEST...] installs OpenAI's client there, and runs openai_test.py.
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
venv=$1
if ! cmp -s "$here/requirements.txt" "$venv/requirements.txt"; then
    python3 -m venv --clear "$venv"
    if ! "$venv/bin/pip" install --quiet --retries 1 -r "$here/requirements.txt"; then
        echo "Skipped: OpenAI's client cannot be installed, probably for want of a network."
        exit 77
    fi
    cp "$here/requirements.txt" "$venv"
fi
DRAY=$2 exec "$venv/bin/python" "$here/openai_test.py" "${@:3}"

# shellcheck shell=bash
# Completion for bash. The words come from the program's own help.

_dray_offer() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2"); }

_dray() {
    local program=$1 word=$2 previous=$3 command=() help choices
    ((COMP_CWORD < 2)) || [[ ${COMP_WORDS[1]} == -* ]] || command=("${COMP_WORDS[1]}")
    [[ ${command[0]:-} != history ]] || ((COMP_CWORD < 3)) || command+=("${COMP_WORDS[2]}")
    help=$("$program" "${command[@]}" --help 2>/dev/null) || return
    COMPREPLY=()

    if [[ $previous == --* ]] && [[ $help =~ [\ ,]"$previous"(,[-a-z]+)*\ ([[:alnum:]_]+(\|[[:alnum:]_]+)+) ]]; then
        choices=${BASH_REMATCH[2]//|/ }
        _dray_offer "${choices#N }" "$word"
    elif [[ $word == -* ]]; then
        _dray_offer "$(grep -E '^ +-' <<<"$help" | grep -oE -- '--[a-z][-a-z]*')" "$word"
    elif [[ $previous == "${command[*]: -1}" || $COMP_CWORD == 1 ]] && [[ ${help,,} == *subcommands:* ]]; then
        _dray_offer "$(sed -nE '/^subcommands:/I,$ s/^  ([a-z]+) .*/\1/p' <<<"$help")" "$word"
    elif [[ $previous == "${command[*]}" && $help == *" MODEL "* && $word != [./~]* ]]; then
        # Not through compgen, which would expand a model's name as if it were typed.
        local name
        while IFS= read -r name; do
            [[ $name != "$word"* ]] || COMPREPLY+=("$(printf %q "$name")")
        done < <("$program" list --json 2>/dev/null | grep -oE '"name": ?"[^"\\]*"' | cut -d '"' -f 4)
    fi
}

complete -o default -F _dray dray

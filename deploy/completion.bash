# shellcheck shell=bash
# Completes dimid, dimidd and dimid-sandbox from their own --help, and file names otherwise.

_dimid_words() {
    local current=$2 previous=$3 help commands word choices
    help=$("$1" --help 2>/dev/null)
    commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -n $word && $'\n'$commands$'\n' == *$'\n'"$word"$'\n'* ]]; then
            help=$("$1" "$word" --help 2>/dev/null)
            commands=
            break
        fi
    done

    # Each option as "--name" or "--name ARGUMENT", once for each of its spellings.
    local options
    options=$(sed -nE 's/^  (    |(-.), )(--[a-z-]+)( [^ ]+)?.*/\3\4\n\2\4/p' <<<"$help")
    while read -r word choices; do
        if [[ $word == "$previous" && $word == -* && -n $choices ]]; then
            [[ $choices != *'|'* ]] || echo "${choices//|/ }"
            return
        fi
    done <<<"$options"
    if [[ $current == -* ]]; then grep -oE '^--[a-z-]+' <<<"$options"; else echo "$commands"; fi
}

_dimid() {
    mapfile -t COMPREPLY < <(compgen -W "$(_dimid_words "$@")" -- "$2")
}

complete -o default -F _dimid dimid dimidd dimid-sandbox

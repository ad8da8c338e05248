# bash completion for sqttlua. The program knows its reports and their options, so it is asked.
_sqttlua() {
    local current=${COMP_WORDS[COMP_CWORD]}
    mapfile -t COMPREPLY < <("${COMP_WORDS[0]}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    # The first word can also be a script or a capture.
    if ((COMP_CWORD == 1)) && [[ $current != -* ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -d -- "$current"; compgen -f -X '!*.lua' -- "$current")
    fi
}
complete -o default -F _sqttlua sqttlua

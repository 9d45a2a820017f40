# Bash completion for heapsim. It asks the command itself, so it cannot fall behind.
_heapsim() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices= head=
    if ((COMP_CWORD == 1)) || [[ $previous == help ]]; then
        choices="$("$1" --help | awk '/^  [a-z]/ { print $1 }') --help --version"
    elif [[ $word == -* ]]; then
        choices=$("$1" help "${COMP_WORDS[1]}" 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
    elif [[ $previous == --policy || $previous == policies || $previous == check ]]; then
        [[ $word == *,* ]] && head=${word%,*},
        choices=$("$1" policies --csv | awk -F, 'NR > 1 { print $1, $2 }')
    elif [[ $previous == --device ]]; then
        choices=$("$1" policies --verbose | awk '/^--device/ { listing = 1; next } !NF { listing = 0 } listing { print $1 }')
    fi
    mapfile -t COMPREPLY < <(compgen -P "$head" -W "$choices" -- "${word#"$head"}")
}
complete -o default -F _heapsim heapsim

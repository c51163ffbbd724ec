# shellcheck shell=bash
# Completion for bash. `mete --complete WORD...` knows the commands and their options.

_mete() {
    local partial=$2 line=${COMP_LINE:0:COMP_POINT} words answers
    # COMP_WORDS is also split at = and :, which mete's words may hold.
    # shellcheck disable=SC2162  # a backslash keeps a space within its word
    read -a words <<<"${line}x"
    words[-1]=${words[-1]%x}
    mapfile -t answers < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
    COMPREPLY=()
    case ${answers[0]-} in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    :programs)
        compopt -o default
        [[ $partial == */* ]] || mapfile -t COMPREPLY < <(compgen -c -f -- "$partial")
        ;;
    *) mapfile -t COMPREPLY < <(compgen -W "${answers[*]%%$'\t'*}" -- "$partial") ;;
    esac
}

complete -F _mete mete

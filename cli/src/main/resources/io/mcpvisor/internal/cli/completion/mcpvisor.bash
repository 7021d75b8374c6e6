# shellcheck shell=bash
_mcpvisor() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$(printf %q "$candidate")")
    [[ $candidate != */ ]] || compopt -o nospace 2>/dev/null
  done < <("${COMP_WORDS[0]/#\~/$HOME}" completion "--word=${COMP_WORDS[COMP_CWORD]}" -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
}
complete -o default -F _mcpvisor mcpvisor

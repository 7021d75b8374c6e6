#compdef mcpvisor
_mcpvisor() {
  local -a candidates
  candidates=(${(f)"$(${~words[1]} completion "--word=$PREFIX" -- "${(@)words[2,CURRENT-1]}" 2>/dev/null)"})
  (( $#candidates )) || { _files; return }
  compadd -S '' -- ${(M)candidates:#*/}
  compadd -- ${candidates:#*/}
}
if [[ $funcstack[1] == _mcpvisor ]]; then
  _mcpvisor # Loaded from $fpath, at the first completion.
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _mcpvisor mcpvisor
fi

function __mcpvisor_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    $words[1] completion "--word=$word" -- $words[2..] 2>/dev/null
end
complete -c mcpvisor -a '(__mcpvisor_complete)' -f
complete -c mcpvisor -s c -l config -r -F

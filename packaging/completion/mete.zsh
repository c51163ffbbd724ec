#compdef mete
# Completion for zsh. `mete --complete WORD...` knows the commands and their options.

local -a answers
answers=(${(f)"$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
compset -P 1 '--[^=]#='
case $answers[1] in
:files) _files ;;
:folders) _files -/ ;;
:programs) _alternative 'commands:program:_command_names -e' 'files:file:_files' ;;
*)
    answers=(${answers/$'\t'/:})
    _describe 'mete' answers
    ;;
esac

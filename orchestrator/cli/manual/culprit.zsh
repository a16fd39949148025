#compdef culprit
# Completion for culprit in zsh, from `culprit completion zsh`.

local curcontext=$curcontext state state_descr line
local -A opt_args
local -a common commands own
common=(@OPTIONS@)
commands=(@COMMANDS@)

_arguments -C $common '1:command:->command' '*::argument:->argument' && return
if [[ $state == command ]]; then
  _describe command commands
elif [[ $state == argument ]]; then
  case $words[1] in@CASES@
  esac
  _arguments ${common:#--version*} $own
fi

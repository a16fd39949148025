# shellcheck shell=bash
# Completion for culprit in bash, from `culprit completion bash`.

# Offers those of the words in $1 that start with $2.
_culprit_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

# Offers the values of kind $1 that start with $2.
_culprit_value() {
  case $1 in
    FORMAT) _culprit_offer '@FORMATS@' "$2" ;;
    SHELL) _culprit_offer 'bash zsh' "$2" ;;
    FOLDER) compopt -o dirnames ;;
    FILE | REVISIONS) compopt -o default ;;
  esac
}

_culprit() {
  # An option is written FLAG=KIND: without a kind it takes no value, without a flag it is positional.
  local options='@OPTIONS@'
  local commands=(
    '@COMMANDS@'
  )
  local current=${COMP_WORDS[COMP_CWORD]} command='' kind='' word entry entries offers=''
  COMPREPLY=()
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ -n $kind ]]; then
      [[ $word == = ]] || kind=''
    elif [[ " $options" == *" $word="* ]]; then
      kind=" $options"
      kind=${kind#*" $word="}
      kind=${kind%% *}
    elif [[ -z $command ]]; then
      for entry in "${commands[@]}"; do
        if [[ $entry == "$word "* ]]; then
          command=$word
          options="${options/--version=/} ${entry#* }"
        fi
      done
    fi
  done

  if [[ -n $kind ]]; then
    _culprit_value "$kind" "${current#=}"
  elif [[ $current == -* ]]; then
    read -ra entries <<<"$options"
    for entry in "${entries[@]}"; do
      offers+=" ${entry%=*}"
    done
    _culprit_offer "$offers" "$current"
  elif [[ -z $command ]]; then
    _culprit_offer "${commands[*]%% *}" "$current"
  elif [[ $options == *' ='* ]]; then
    kind=${options#*' ='}
    _culprit_value "${kind%% *}" "$current"
  fi
}

complete -F _culprit culprit

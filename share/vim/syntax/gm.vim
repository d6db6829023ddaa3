" Vim syntax file for gmrun's models.
if exists('b:current_syntax')
  finish
endif

syntax keyword gmStatement data joint let load log_density monitor schedule tally
syntax keyword gmKeyword and as else for if in not or then within without
syntax keyword gmType int real
syntax keyword gmConstant NA inf
" `var` is also the name of an argument.
syntax match gmStatement "\<var\>\%(\s*=\)\@!"
" Any name before a bracket is a function, a distribution or a step.
syntax match gmFunction "\<\K\k*\ze("
syntax match gmOperator "[~|]"
syntax match gmNumber "\%(\<\d\+\%(\.\d*\)\=\|\.\d\+\)\%([eE][-+]\=\d\+\)\="
" A path, a level, or what a density is over.
syntax region gmString start=+"+ end=+"+ oneline
syntax match gmComment "#.*" contains=@Spell

highlight default link gmStatement Statement
highlight default link gmKeyword Keyword
highlight default link gmType Type
highlight default link gmConstant Constant
highlight default link gmFunction Function
highlight default link gmOperator Operator
highlight default link gmNumber Number
highlight default link gmString String
highlight default link gmComment Comment

let b:current_syntax = 'gm'

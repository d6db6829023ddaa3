completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = share/bash-completion/gmrun

vimdir = $(datadir)/vim/vimfiles
vimsyntaxdir = $(vimdir)/syntax
vimftdetectdir = $(vimdir)/ftdetect
dist_vimsyntax_DATA = share/vim/syntax/gm.vim
dist_vimftdetect_DATA = share/vim/ftdetect/gm.vim

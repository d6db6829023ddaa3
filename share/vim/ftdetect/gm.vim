autocmd BufNewFile,BufRead *.gm setlocal filetype=gm commentstring=#\ %s

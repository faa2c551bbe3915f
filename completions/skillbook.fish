complete --keep-order --exclusive --command skillbook --arguments "(SKILLBOOK_COMPLETE=fish skillbook -- (commandline --current-process --tokenize --cut-at-cursor) (commandline --current-token))"

dist_man_MANS = docs/gmrun.1
dist_doc_DATA = $(wildcard $(addprefix $(srcdir)/,*.md docs/*.md docs/*.png))

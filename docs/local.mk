dist_man_MANS = docs/gmrun.1
dist_doc_DATA = $(wildcard $(addprefix $(srcdir)/,*.md docs/*.md docs/*.png))

# Rewrites the output that the manual shows, from real runs.
refresh-docs: gmrun$(EXEEXT)
	$(AM_V_at)$(PYTHON) -B $(srcdir)/tests/run.py --gmrun gmrun --refresh
.PHONY: refresh-docs

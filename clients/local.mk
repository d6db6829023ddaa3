EXTRA_DIST += clients/R/DESCRIPTION clients/R/NAMESPACE clients/R/R clients/R/man clients/R/tests \
	clients/python/pyproject.toml clients/python/gmrun/py.typed \
	$(wildcard $(srcdir)/clients/python/*/*.py)

# What is too slow for `make check`: `R CMD check`, and the tests with a Python that has ArviZ.
# An empty repository keeps R from asking CRAN for its index.
check-clients: gmrun$(EXEEXT)
	export GMRUN="$${GMRUN:-$(abs_builddir)/gmrun}" && scratch=$$(mktemp -d) && \
	trap 'rm -rf "$$scratch"' EXIT && cd "$$scratch" && \
	mkdir -p src/contrib && touch src/contrib/PACKAGES && export R_PROFILE_USER="$$scratch/profile" && \
	echo "options(repos = c(CRAN = 'file://$$scratch'))" >profile && \
	R CMD build '$(abs_srcdir)/clients/R' && R CMD check --no-manual gmrun_*.tar.gz && \
	grep -q '^Status: OK' gmrun.Rcheck/00check.log && \
	cd '$(abs_srcdir)/clients/python' && $(PYTHON) -c 'import arviz' && \
	$(PYTHON) -B -m unittest discover -s tests
.PHONY: check-clients

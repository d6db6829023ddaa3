EXTRA_DIST += packaging/conda packaging/debian

# Builds packages/gmrun_*.deb from the release tarball. It needs debhelper.
deb: dist
	rm -rf packages/$(distdir) && mkdir -p packages
	cp $(distdir).tar.gz packages/$(PACKAGE)_$(VERSION).orig.tar.gz
	tar -xzf $(distdir).tar.gz -C packages
	cd packages/$(distdir) && cp -R packaging/debian . && \
		sed -i '1s/(.*-/($(VERSION)-/' debian/changelog && MAKEFLAGS= dpkg-buildpackage -b -uc
.PHONY: deb

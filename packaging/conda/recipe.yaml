# For rattler-build. It packs the release tarball, so run `make dist` first.
context:
  version: 0.2.0

package:
  name: gmrun
  version: ${{ version }}

source:
  - path: ../../gmrun-${{ version }}.tar.gz
    target_directory: gmrun
  # conda-forge has no libcsv, so its one file is linked in.
  - url: http://deb.debian.org/debian/pool/main/libc/libcsv/libcsv_3.0.3+dfsg.orig.tar.gz
    sha256: 06fddfaca720a4be7603bad63eb1833bca5b6c5a69b42b1c518a02cda2a73aef
    target_directory: libcsv

build:
  skip: not linux
  script:
    - cd libcsv
    - $CC $CFLAGS -c libcsv.c
    - $AR rcs libcsv.a libcsv.o
    - cd ../gmrun
    - >-
      ./configure --prefix="$PREFIX" --disable-archives
      CPPFLAGS="$CPPFLAGS -I$SRC_DIR/libcsv" LDFLAGS="$LDFLAGS -L$SRC_DIR/libcsv"
    - make -j "$CPU_COUNT"
    - make install

requirements:
  build:
    - gcc_${{ target_platform }}
    - sysroot_${{ target_platform }} 2.34.*
    - make
    - pkg-config
  host:
    - gsl
    - glib
    - yajl
    - suitesparse
    # glib's pkg-config file names it.
    - zlib

tests:
  - script:
      - cd "$PREFIX/share/gmrun/models"
      - gmrun nile.gm --check
      - gmrun bearings.bug --data bearings.R

about:
  summary: Interpreter for Gibbs samplers and BUGS models
  license: GPL-3.0-or-later AND LGPL-2.1-or-later
  license_file:
    - gmrun/COPYING
    - libcsv/COPYING.LESSER

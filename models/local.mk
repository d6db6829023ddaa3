nobase_dist_pkgdata_DATA = \
	models/README.md \
	models/experiments/Makefile \
	models/experiments/normal_mean.gm \
	models/arma.gm \
	models/bearings.R \
	models/bearings.bug \
	models/bivariate.gm \
	models/change_point.gm \
	models/columbus.json \
	models/crime.json \
	models/dice.gm \
	models/dice_direct.gm \
	models/exercise.csv \
	models/faithful.csv \
	models/gamma_normal.gm \
	models/gaussian_process.gm \
	models/groups.gm \
	models/groups.json \
	models/huron.csv \
	models/ising.gm \
	models/lda.gm \
	models/mixture.gm \
	models/nile.csv \
	models/nile.gm \
	models/ordinal.gm \
	models/occupancy.R \
	models/occupancy.bug \
	models/pi.gm \
	models/pima.json \
	models/probit.gm \
	models/spatial.gm \
	models/spike_slab.gm \
	models/sunspots.csv \
	models/three_dice.gm \
	models/trivariate.gm \
	models/weather.gm

experiments: gmrun$(EXEEXT)
	$(MAKE) -f $(srcdir)/models/experiments/Makefile GMRUN=./gmrun$(EXEEXT)
.PHONY: experiments

# The installed program finds an installed model's data from any folder.
installcheck-local:
	cd / && '$(DESTDIR)$(bindir)/gmrun' '$(DESTDIR)$(pkgdatadir)/models/nile.gm' --check

# Batch experiments with gmrun. Copy this file, and edit the settings at its top.
#
#   make -j4              the grid, in results/grid.csv; and the dice, in results/dice.csv
#   make -j4 long         one long run, split into a job for each chain, in results/long.csv
#   make -j100 SLURM=yes  the same, with each run as a job on a Slurm cluster
#
# A second make redoes only the runs whose model, data or options have changed.
# It needs GNU Make 4.3, and paths without spaces.

GMRUN   = gmrun
GALLERY := $(dir $(lastword $(MAKEFILE_LIST)))..
RESULTS = results

# The grid has a run for each model, schedule, value of each setting, and seed. A schedule is a name,
# or steps written without spaces. This grid shows the ESS against rho, plain and blocked.
MODELS    = $(GALLERY)/bivariate.gm
SCHEDULES = plain block(x,y)
SETTINGS  = rho
rho       = 0 0.5 0.9 0.99 0.999
SEEDS     = 1 2 3
OPTIONS   = --draws 20000

# The two dice: how many draws each method makes, and the sweeps before each restarted chain's draw.
DICE_DRAWS  = 10000
DICE_SWEEPS = 1 2 5 10

LONG_MODEL   = $(GALLERY)/nile.gm
LONG_CHAINS  = 4
LONG_OPTIONS = --draws 50000

# Set SLURM to anything to use it. JOB holds options for srun and sbatch, such as --time=1:00:00.
SLURM =
JOB   =

# ---------------------------------------------------------------------------------------------------

RUN = $(if $(SLURM),srun --quiet --ntasks=1 $(JOB) )$(GMRUN)

.PHONY: all grid dice long clean changed
.DELETE_ON_ERROR:
all: grid dice
grid dice long: %: $(RESULTS)/%.csv

clean:
	rm -rf $(foreach name,grid dice long,$(RESULTS)/$(name) $(RESULTS)/$(name).csv)

# Make sees only files, so $(call remember,FILE,VARIABLE) keeps a variable's value in one.
define remember
ifneq ($$(strip $$(file <$1)),$$(strip $$($2)))
$1: changed
endif
$1:
	$$(shell mkdir -p $$(@D))$$(file >$$@,$$($2))
endef

-include $(wildcard $(RESULTS)/*/*.d)

# The grid. A point is one value of each setting, as in "|rho=0.5|K=3".

comma := ,
open  := (
close := )
space := $() $()
points = $(if $1,$(foreach value,$($(firstword $1)),$(addprefix \
	|$(firstword $1)=$(value),$(call points,$(wordlist 2,$(words $1),$1)))),|)
file_name = $(subst =,-,$(subst $(comma),_,$(subst $(open),_,$(subst $(close),,$(subst \
	/,_,$(subst $(space),+,$(strip $1)))))))

# $(call add_run,STEM), given the loop variables below.
define add_run
ROWS += $1.rows
$1.csv: $(model) $(RESULTS)/grid/options
	$$(RUN) $(model) --schedule '$(schedule)' $(patsubst %,--set '%',$(values)) --seed $(seed) \
		$$(OPTIONS) --summary $$@ --depfile $1.d
$1.rows: $1.csv
	@sed '1d; s|^|$(basename $(notdir $(model))),"$(schedule)",$(subst $(space),,$(foreach \
		value,$(values),"$(lastword $(subst =, ,$(value)))"$(comma)))$(seed),|' $$< >$$@
endef

$(foreach model,$(MODELS),$(foreach schedule,$(SCHEDULES),$(foreach point,$(call points,$(SETTINGS)),\
	$(foreach seed,$(SEEDS),$(eval values := $(subst |, ,$(point)))$(eval $(call \
	add_run,$(RESULTS)/grid/$(call file_name,$(basename $(notdir $(model))) $(schedule) $(values) $(seed))))))))

$(eval $(call remember,$(RESULTS)/grid/options,OPTIONS))
$(eval $(call remember,$(RESULTS)/grid/runs,ROWS))

$(RESULTS)/grid.csv: $(ROWS) $(RESULTS)/grid/runs
	@sed 's|^|model,schedule,$(subst $(space),,$(SETTINGS:%=%,))seed,|; q' $(<:.rows=.csv) >$@
	xargs cat <$(RESULTS)/grid/runs >>$@

# The dice: sampled directly, and by Gibbs chains that are restarted for each draw, against the
# exact table. The restarted chains come nearer to it with every sweep.

DICE_TABLES = $(patsubst %,$(RESULTS)/dice/%.csv,exact direct $(DICE_SWEEPS:%=gibbs-%))
DICE_OPTIONS = $(DICE_DRAWS) $(DICE_SWEEPS)
TABLE = --table x,y --summary $@
$(eval $(call remember,$(RESULTS)/dice/options,DICE_OPTIONS))
$(DICE_TABLES): $(RESULTS)/dice/options

$(RESULTS)/dice/exact.csv: $(GALLERY)/dice.gm
	$(RUN) $< --exact $(TABLE)
$(RESULTS)/dice/direct.csv: $(GALLERY)/dice_direct.gm
	$(RUN) $< --chains 1 --draws $(DICE_DRAWS) $(TABLE)
$(RESULTS)/dice/gibbs-%.csv: $(GALLERY)/dice.gm
	$(RUN) $< --chains $(DICE_DRAWS) --draws 1 --burnin $$(($* - 1)) $(TABLE)

# A pair that a method never drew has no row in its table, and gets a 0 here.
$(RESULTS)/dice.csv: $(DICE_TABLES)
	@awk -F, -v OFS=, 'FNR > 1 { p[FILENAME, $$1 "," $$2] = $$3 } FNR > 1 && FNR == NR { pair[++n] = $$1 "," $$2 } \
		END { print "method,sweeps,x,y,probability,exact"; for (f = 2; f < ARGC; f++) { \
			name = ARGV[f]; gsub(/.*\/|\.csv/, "", name); split(name, part, "-"); for (i = 1; i <= n; i++) \
				print part[1], part[2], pair[i], p[ARGV[f], pair[i]] + 0, p[ARGV[1], pair[i]] } }' $^ >$@

# The long run. A chain's draws depend only on the seed and its number, so the joined chains are
# those that one machine would have drawn.

CHAINS := $(patsubst %,$(RESULTS)/long/chain-%.npy,$(shell seq $(LONG_CHAINS)))
ONE_CHAIN = $(GMRUN) $(LONG_MODEL) $(LONG_OPTIONS) --chains 1 --first-chain $1 --summary none \
	--output $(RESULTS)/long/chain-$1.npy --depfile $(RESULTS)/long/chain-$1.d
LONG_COMMAND = $(LONG_MODEL) $(LONG_OPTIONS) $(LONG_CHAINS)
$(eval $(call remember,$(RESULTS)/long/options,LONG_COMMAND))

# On Slurm, each chain that is due only joins a list, and one job array draws that list. So Make
# neither deletes nor redoes the chains that finished when another job fails.
ARRAY :=
ifdef SLURM
ARRAY = $(RESULTS)/long/array
DUE :=
SUBMIT = sbatch --quiet --wait --array=$(subst $(space),$(comma),$(strip $(DUE))) \
	--output=$(RESULTS)/long/chain-%a.log $(JOB) \
	--wrap '$(subst ','\'',$(call ONE_CHAIN,$${SLURM_ARRAY_TASK_ID}))'
$(ARRAY): $(CHAINS) changed
	$(if $(DUE),$(SUBMIT))
	@$(if $(DUE),,test -e $@ ||) touch $@
endif

$(CHAINS): $(RESULTS)/long/chain-%.npy: $(LONG_MODEL) $(RESULTS)/long/options
	$(if $(SLURM),$(eval DUE += $*),$(call ONE_CHAIN,$*))

$(RESULTS)/long.csv: $(CHAINS) $(ARRAY)
	$(RUN) --summarize $(CHAINS) --summary $@

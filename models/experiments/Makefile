# Batch experiments with gmrun. Copy this file, and edit the settings at its top.
#
#   make -j4              the grid, in results/grid.csv; and the dice, in results/dice.csv
#   make -j4 long         one long run, split into a job for each chain, in results/long.csv
#   make -j4 study        simulate data sets and fit each, for bias and coverage in results/study.csv
#   make -j100 SLURM=yes  the same, with each run as a job on a Slurm cluster
#
# A second make redoes only the runs whose model, data or options have changed.
# It needs GNU Make 4.3, and paths without spaces.

GMRUN   = gmrun
GALLERY := $(dir $(lastword $(MAKEFILE_LIST)))..
RESULTS = results

# The grid has a run for each model, data set, schedule, value of each setting, and seed. A schedule
# is a name, or steps written without spaces. This grid shows the ESS against rho, plain and blocked.
MODELS    = $(GALLERY)/bivariate.gm
DATASETS  =
SCHEDULES = plain block(x,y)
SETTINGS  = rho
rho       = 0 0.5 0.9 0.99 0.999
SEEDS     = 1 2 3
OPTIONS   = --draws 20000

# The two dice: how many draws each method makes, and the sweeps before each restarted chain's draw.
DICE_DRAWS  = 10000
DICE_SWEEPS = 1 2 5 10

# The study simulates STUDY_SIZE data sets, and fits each for every value of each setting. Here the
# truth has a prior_sd of 1, so 0.2 is too sure of itself.
STUDY_MODEL    = $(GALLERY)/experiments/normal_mean.gm
STUDY_SIZE     = 200
STUDY_TRUTH    = --set prior_sd=1
STUDY_SETTINGS = prior_sd
prior_sd       = 0.2 1 5
STUDY_OPTIONS  = --draws 500 --burnin 100

LONG_MODEL   = $(GALLERY)/nile.gm
LONG_CHAINS  = 4
LONG_OPTIONS = --draws 50000

# Set SLURM to anything to use it. JOB holds options for srun and sbatch, such as --time=1:00:00.
SLURM =
JOB   =

# ---------------------------------------------------------------------------------------------------

RUN = $(if $(SLURM),srun --quiet --ntasks=1 $(JOB) )$(GMRUN)

# Follows a command: $(call named,STEM) keeps its messages in STEM.log, and shows them under that name.
named = 2>$1.log; status=$$?; test ! -s $1.log || sed 's|^|$1: |' $1.log >&2; exit $$status

MAKEFLAGS += --keep-going
.PHONY: all grid dice long study clean changed
.DELETE_ON_ERROR:
all: grid dice
grid dice long study: %: $(RESULTS)/%.csv

clean:
	rm -rf $(foreach name,grid dice long study,$(RESULTS)/$(name) $(RESULTS)/$(name).csv)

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
base = $(basename $(notdir $1))
cells = $(subst $(space),,$(foreach value,$1,"$(lastword $(subst =, ,$(value)))"$(comma)))

# $(call add_run,STEM), given the loop variables below.
define add_run
ROWS += $1.rows
$1.csv: $(model) $(RESULTS)/grid/options
	$$(RUN) $(model) $(if $(DATASETS),--data $(data) )--schedule '$(schedule)' $(patsubst %,--set '%',$(values)) --seed $(seed) \
		$$(OPTIONS) --summary $$@ --depfile $1.d $$(call named,$1)
$1.rows: $1.csv
	@sed '1d; s|^|$(call base,$(model)),$(if $(DATASETS),$(call base,$(data))$(comma))"$(schedule)",$(call \
		cells,$(values))$(seed),|' $$< >$$@
endef

$(foreach model,$(MODELS),$(foreach data,$(or $(DATASETS),-),$(foreach schedule,$(SCHEDULES),\
	$(foreach point,$(call points,$(SETTINGS)),$(foreach seed,$(SEEDS),\
	$(eval values := $(subst |, ,$(point)))$(eval $(call add_run,$(RESULTS)/grid/$(call file_name,\
	$(call base,$(model) $(if $(DATASETS),$(data))) $(schedule) $(values) $(seed)))))))))

$(eval $(call remember,$(RESULTS)/grid/options,OPTIONS))
$(eval $(call remember,$(RESULTS)/grid/runs,ROWS))

$(RESULTS)/grid.csv: $(ROWS) $(RESULTS)/grid/runs
	@sed 's|^|model,$(if $(DATASETS),data$(comma))schedule,$(subst $(space),,$(SETTINGS:%=%,))seed,|; q' $(<:.rows=.csv) >$@
	xargs cat <$(RESULTS)/grid/runs >>$@

# The study. Its runs do not stop Make when they fail, so that the others still give their table.

STUDY = $(RESULTS)/study
STUDY_SEEDS := $(shell seq $(STUDY_SIZE))
STUDY_POINTS := $(call points,$(STUDY_SETTINGS))
SIMULATION = $(STUDY_MODEL) $(STUDY_TRUTH)
STUDY_SHAPE = $(STUDY_SIZE) $(STUDY_POINTS)
fit_stem = $(STUDY)/$(call file_name,fit $(subst |, ,$1))+
$(eval $(call remember,$(STUDY)/simulation,SIMULATION))
$(eval $(call remember,$(STUDY)/options,STUDY_OPTIONS))
$(eval $(call remember,$(STUDY)/shape,STUDY_SHAPE))

$(STUDY_SEEDS:%=$(STUDY)/data+%.json): $(STUDY)/data+%.json: $(STUDY_MODEL) $(STUDY)/simulation
	-@test ! -e $@ || rm $@; $(RUN) $(SIMULATION) --seed $* --simulate $@ --depfile $(@:.json=.d) \
		$(call named,$(@:.json=))

# $(call add_fits,STEM,POINT)
define add_fits
FITS += $(STUDY_SEEDS:%=$1%.csv)
$(STUDY_SEEDS:%=$1%.csv): $1%.csv: $(STUDY)/data+%.json $(STUDY)/options
	-@test ! -e $$@ || rm $$@; $$(RUN) $(STUDY_MODEL) $$(STUDY_OPTIONS) --data $$< --truth $$< \
		$(patsubst %,--set '%',$(subst |, ,$2)) --seed $$* --summary $$@ $$(call named,$1$$*)
endef
$(foreach point,$(STUDY_POINTS),$(eval $(call add_fits,$(call fit_stem,$(point)),$(point))))

# Its arguments are a stem and its first cells, for each point. A variable's name may hold commas, so
# a summary's columns are counted from the right.
define TABULATE
BEGIN {
    print heading "variable,runs,bias,se_bias,rmse,coverage"
    for (a = 1; a < ARGC; a += 2) for (seed = 1; seed <= size; seed++) {
        file = ARGV[a] seed ".csv"
        if ((getline < file) <= 0) { print "failed: " ARGV[a] seed > "/dev/stderr"; status = 1; continue }
        width = NF
        while ((getline < file) > 0) {
            if ($$(NF - 2) == "NA") continue
            key = ARGV[a + 1] $$1
            for (i = 2; i <= NF - width + 1; i++) key = key "," $$i
            if (!runs[key]++) keys[++count] = key
            error = $$(NF - width + 2) - $$(NF - 2)
            sum[key] += error; squares[key] += error * error; covered[key] += $$NF
        }
        close(file)
    }
    for (k = 1; k <= count; k++) {
        key = keys[k]; n = runs[key]; bias = sum[key] / n; variance = squares[key] / n - bias * bias
        print key, n, bias, (n > 1 ? sqrt(variance > 0 ? variance / (n - 1) : 0) : "NA"), \
            sqrt(squares[key] / n), covered[key] / n
    }
    exit status
}
endef

.PRECIOUS: $(RESULTS)/study.csv
$(RESULTS)/study.csv: $(FITS) $(STUDY)/shape
	$(file >$(STUDY)/tabulate.awk,$(TABULATE))
	@LC_ALL=C awk -F, -v OFS=, -v size=$(STUDY_SIZE) -v heading=$(subst $(space),,$(STUDY_SETTINGS:%=%,)) \
		-f $(STUDY)/tabulate.awk $(foreach point,$(STUDY_POINTS),'$(call fit_stem,$(point))' \
		'$(call cells,$(subst |, ,$(point)))') >$@.unfinished; status=$$?; mv $@.unfinished $@ && exit $$status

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
